// The database's password is made in the cluster, so that it is never in the output.
//
// The install ships an empty Secret, and an init container of the database fills it once. That needs no hook and no
// order, so Helm, Argo CD and kubectl all behave alike; and as no manifest has the key, no later apply touches it.
import { Size } from 'cdk8s';
import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { POD_CREDENTIALS } from '../../api/built-in';
import type { PodSpec } from '../../api/kubernetes';
import type { SecretKey } from '../../manifests/container';
import { mirrored, NODE_IMAGE, RESTRICTED_CONTAINER } from '../../manifests/controller';
import { allow, Identity } from '../../manifests/identity';
import { metadataIn } from '../../manifests/object';
import { Phase } from '../../manifests/phases';
import { renderResources } from '../../manifests/resources';
import type { Engine } from './engines';

/** Hexadecimal, since db-manager does not quote it. The write names the version that was read, so it overwrites nothing. */
const SCRIPT = `
const { readFileSync } = require('node:fs');
const [credentials, path, key] = process.argv.slice(1);

function call(method, body) {
  const options = {
    host: process.env.KUBERNETES_SERVICE_HOST,
    port: process.env.KUBERNETES_SERVICE_PORT,
    ca: readFileSync(credentials + '/ca.crt'),
    headers: {
      authorization: 'Bearer ' + readFileSync(credentials + '/token', 'utf8'),
      'content-type': 'application/merge-patch+json',
    },
    signal: AbortSignal.timeout(30000),
    method,
    path,
  };
  return new Promise((resolve, reject) => {
    require('node:https').request(options, resolve).on('error', reject).end(JSON.stringify(body));
  }).then(async (response) => {
    const answer = await require('node:stream/consumers').json(response);
    if (response.statusCode !== 200) throw new Error(answer.message);
    return answer;
  });
}

async function main() {
  const { metadata, data } = await call('GET');
  if (data?.[key]) return console.log('The password is already set.');
  const password = require('node:crypto').randomBytes(24).toString('hex');
  await call('PATCH', { metadata: { resourceVersion: metadata.resourceVersion }, stringData: { [key]: password } });
  console.log('Made the password.');
}

main().catch((error) => {
  console.error('Could not make the password: ' + error.message);
  process.exitCode = 1;
});
`;

export const generatedPassword = (engine: Engine): SecretKey => ({
  secretName: `${engine.service}-password`,
  key: 'password',
});

/** Adds the Secret and the right to fill it. Returns what the database's pod needs in order to do so. */
export function addPasswordGenerator(
  scope: Construct,
  namespace: string,
  engine: Engine,
  registry?: string,
): Pick<PodSpec, 'serviceAccountName' | 'initContainers' | 'volumes'> {
  const { secretName, key } = generatedPassword(engine);
  new k8s.KubeSecret(scope, 'Password', { metadata: metadataIn(Phase.CONTROLLERS, { name: secretName, namespace }) });
  new Identity(scope, 'Identity', {
    name: engine.service,
    namespace,
    namespaceRules: [allow(['get', 'patch'], '', ['secrets'], [secretName])],
  });

  const sources = [
    { serviceAccountToken: { path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
  ];
  return {
    serviceAccountName: engine.service,
    // Mounted by hand, so that the database server itself holds no token.
    volumes: [{ name: 'credentials', projected: { sources } }],
    initContainers: [
      {
        name: 'make-password',
        image: mirrored(NODE_IMAGE, registry),
        command: ['node', '--eval', SCRIPT.trimStart()],
        args: [POD_CREDENTIALS, `/api/v1/namespaces/${namespace}/secrets/${secretName}`, key],
        resources: renderResources({ cpu: 0.05, memory: Size.mebibytes(128) }),
        securityContext: RESTRICTED_CONTAINER,
        volumeMounts: [{ name: 'credentials', mountPath: POD_CREDENTIALS, readOnly: true }],
      },
    ],
  };
}
