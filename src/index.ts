import { explainArguments } from './checks/arguments';
import * as terraform from './terraform';

export * from './k8s';
export * from './terraform';

explainArguments(terraform);
