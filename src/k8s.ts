// Everything but Terraform. Users import it as `cdk-stowage/k8s`.
import { explainArguments } from './checks/arguments';

export * from './api';
export * from './catalog';
export * from './checks';
export * from './flink';
export * from './katib';
export * from './kueue';
export * from './manifests';
export * from './networks';
export * from './operators';
export * from './plan';
export * from './platform';
export * from './provisioner';
export * from './replay';
export * from './training';

explainArguments(module.exports);
