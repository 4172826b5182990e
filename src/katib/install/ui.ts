import { Size } from 'cdk8s';
import { Construct } from 'constructs';
import type { Labels } from '../../api/kubernetes';
import { mirrored, RESTRICTED_CONTAINER } from '../../manifests/controller';
import { allow, Identity, READ } from '../../manifests/identity';
import { renderResources } from '../../manifests/resources';
import type { KatibProps } from '../props';
import { GROUP, katibImage, UI } from '../names';
import { addComponent, NAMESPACE_ENV } from './component';
import { KATIB_RESOURCES } from './rights';

/** Adds the web UI. It acts for whoever reaches it, so it may change Experiments and nothing else. */
export function addUi(install: Construct, namespace: string, props: KatibProps): Labels {
  const scope = new Construct(install, 'Ui');
  new Identity(scope, 'Identity', {
    name: UI,
    namespace,
    clusterRules: [
      allow(READ, GROUP, KATIB_RESOURCES),
      allow(['create', 'delete'], GROUP, ['experiments']),
      allow(READ, '', ['namespaces', 'configmaps']),
      allow(['list'], '', ['pods']),
      allow(['get'], '', ['pods/log']),
    ],
  });
  return addComponent(scope, {
    name: UI,
    namespace,
    options: props,
    port: { name: 'ui', port: 80 },
    pod: {
      serviceAccountName: UI,
      containers: [
        {
          name: UI,
          image: mirrored(katibImage(UI), props.registry),
          env: [NAMESPACE_ENV],
          ports: [{ name: 'ui', containerPort: 8080 }],
          resources: renderResources({ cpu: 0.05, memory: Size.mebibytes(64), memoryLimit: Size.mebibytes(512) }),
          securityContext: RESTRICTED_CONTAINER,
          readinessProbe: { tcpSocket: { port: 'ui' } },
        },
      ],
    },
  });
}
