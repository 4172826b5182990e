// Finds Kueue's Configuration among rendered objects, whether Stowage, Helm or Kustomize put it there.
import { parseDocument } from 'yaml';
import { CONFIG_MAP_KIND, DEPLOYMENT_KIND } from '../api/built-in';
import type { Labels, Manifest, PodTemplate } from '../api/kubernetes';
import { error, type Finding } from '../checks/finding';
import { namespaceOf, type ObjectSet, type Rendered } from '../checks/objects';
import { schemaScreen } from '../manifests/crd/screen';
import { CONFIG_FILE, type ConfigurationFile, KUEUE_VERSION } from '../api/kueue';
import { CONFIGURATION_API_VERSION, CONFIGURATION_SCHEMA } from './kueue-configuration-schema';

/** A Kueue install's Configuration, as far as it can be read. */
export interface Settings {
  readonly configMap: Rendered;
  /** Absent if the file does not have the shape that we know. */
  readonly configuration?: ConfigurationFile;
  /** Whether the install runs the minor version whose fields and feature gates we know. */
  readonly isKnownVersion: boolean;
  /** What would make Kueue exit on reading the file. */
  readonly faults: Finding[];
}

const screen = schemaScreen([CONFIGURATION_SCHEMA]);
const found = new WeakMap<ObjectSet, Settings | undefined>();

const minorOf = (text: string): number | undefined => {
  const minor = /(?:^|\/kueue:)v0\.(\d+)\./.exec(text)?.[1];
  return minor === undefined ? undefined : Number(minor);
};

/** 19 for a Deployment that runs Kueue v0.19.2. */
export function minorVersionOf(deployment?: Manifest): number | undefined {
  const spec = deployment?.spec as { readonly template?: Partial<PodTemplate> } | undefined;
  return minorOf(String(spec?.template?.spec?.containers?.[0]?.image));
}

/** Nothing if Kueue is installed by other means, and then nothing is known of how it is configured. */
export function settingsOf(objects: ObjectSet): Settings | undefined {
  if (!found.has(objects)) found.set(objects, findSettings(objects));
  return found.get(objects);
}

export function configurationOf(objects: ObjectSet): ConfigurationFile | undefined {
  return settingsOf(objects)?.configuration;
}

const textOf = ({ data }: Manifest): string => String((data as Labels | undefined)?.[CONFIG_FILE]);

export function isConfiguration(object: Manifest): boolean {
  return object.kind === 'ConfigMap' && textOf(object).includes(CONFIGURATION_SCHEMA.group);
}

function findSettings(objects: ObjectSet): Settings | undefined {
  const configMap = objects.ofKind(CONFIG_MAP_KIND).find(({ object }) => isConfiguration(object));
  if (!configMap) return undefined;

  const isKnownVersion = objects
    .ofKind(DEPLOYMENT_KIND)
    .filter(({ object }) => namespaceOf(object) === namespaceOf(configMap.object))
    .some(({ object }) => minorVersionOf(object) === minorOf(KUEUE_VERSION));
  return { configMap, isKnownVersion, ...read(textOf(configMap.object), configMap, isKnownVersion) };
}

function read(text: string, configMap: Rendered, isKnownVersion: boolean): Pick<Settings, 'configuration' | 'faults'> {
  let file: Manifest | undefined;
  try {
    const document = parseDocument(text, { version: '1.1' });
    if (document.errors.length > 0) throw document.errors[0];
    // Go reads a field with no value as an absent one.
    file = JSON.parse(JSON.stringify(document.toJS()), (_key, value) => value ?? undefined);
  } catch (fault) {
    const message = `${CONFIG_FILE} is not YAML: ${(fault as Error).message.split('\n')[0]}`;
    return { faults: [error('invalid-kueue-configuration', configMap, message, { help: 'correct the file' })] };
  }
  if (file?.apiVersion !== CONFIGURATION_API_VERSION || file.kind !== CONFIGURATION_SCHEMA.kind) return { faults: [] };

  const faults = screen({ object: file, subject: configMap.subject });
  // Another version has fields and values that we have not heard of.
  if (faults.length > 0) return { faults: isKnownVersion ? faults : [] };
  return { configuration: file, faults };
}
