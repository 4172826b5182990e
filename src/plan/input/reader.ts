import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isMapping, someOf } from '../../api/collections';
import { groupOf, type Manifest } from '../../api/kubernetes';
import { isClusterScoped } from '../../checks/cluster-scoped';
import { type Finding, warning } from '../../checks/finding';
import { InputError, inputName, orInputError, readText } from '../../checks/input';
import { namespaceOf, type Rendered } from '../../checks/objects';
import { show } from '../../checks/wording';
import { toKueueV1beta2 } from '../../kueue/v1beta1';
import { parseDocuments } from './documents';
import { type Exclusion, foreignDocument, ToolFiles } from './tool-files';

const MAX_MIB = 64;
const MAX_OBJECTS = 200_000;
const FEWER = 'leave out kinds that start no pods, such as CRDs, ConfigMaps and Events';
const MANIFEST = /\.(ya?ml|json)$/i;

/** Reads objects from files, folders and standard input. What cannot be read is an `InputError`. */
export class ManifestReader {
  public readonly findings: Finding[] = [];
  private readonly byIdentity = new Map<string, Rendered>();
  private readonly visited = new Set<string>();
  private readonly tools = new ToolFiles();
  private characters = 0;
  private count = 0;

  /**
   * @param besides Files that are passed for another purpose, and may lie in the same folder.
   * @param namespace For the objects that need one and name none.
   */
  constructor(
    besides: readonly string[],
    private readonly namespace?: string,
  ) {
    for (const path of besides) this.visit(path);
  }

  public get objects(): Rendered[] {
    return [...this.byIdentity.values()];
  }

  public read(path: string): void {
    if (!this.visit(path)) return;
    if (path !== '-' && orInputError(path, () => statSync(path)).isDirectory()) this.readFolder(path);
    else this.readFile(path, false);
  }

  private readFolder(folder: string): void {
    this.tools.enter(folder);
    for (const name of orInputError(folder, () => readdirSync(folder)).sort()) {
      const path = join(folder, name);
      const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
      if (isFolder ? name.startsWith('.') || name === 'node_modules' : !MANIFEST.test(name)) continue;

      const exclusion = this.tools.byPath(path);
      if (exclusion) this.leaveOut(path, exclusion);
      else if (isFolder) this.read(path);
      else if (this.visit(path)) this.readFound(path);
    }
  }

  /** A file that nobody named may be anything. */
  private readFound(path: string): void {
    const { count, characters } = this;
    try {
      this.readFile(path, true);
    } catch (fault) {
      const exclusion = fault instanceof InputError && this.count === count && this.tools.unreadable(path, fault);
      if (!exclusion) throw fault;
      this.leaveOut(path, exclusion);
    }
    // Only manifests count towards the limit.
    if (this.count === count) this.characters = characters;
  }

  /** False if it has been seen already, under any name. That also ends a loop of links. */
  private visit(path: string): boolean {
    const isPipe = path === '-' || orInputError(path, () => statSync(path)).isFIFO();
    const identity = isPipe ? path : realpathSync(path);
    return this.visited.size < this.visited.add(identity).size;
  }

  private readFile(path: string, inFolder: boolean): void {
    this.readDocuments(readText(path, MAX_MIB), inputName(path), inFolder);
  }

  public readDocuments(text: string, file: string, inFolder = false): void {
    this.characters += text.length;
    if (this.characters > MAX_MIB * 2 ** 20) {
      throw new InputError(`${file}: takes the input past its limit of ${MAX_MIB} MiB; ${FEWER}`);
    }

    for (const { value, line, itemLines = [], repeatedKeys = [] } of parseDocuments(text, file)) {
      const at = (number?: number): string => (number ? `${file}:${number}` : file);
      const exclusion = inFolder && foreignDocument(value);
      if (exclusion) {
        this.leaveOut(at(line), exclusion);
        continue;
      }
      for (const { key, line: where } of repeatedKeys) {
        this.findings.push(
          warning('repeated-key', { subject: at(where) }, `${show(key)} is there twice, and only the last counts`),
        );
      }
      this.add(value, at(line), itemLines.map(at));
    }
  }

  private add(value: unknown, where: string, itemPlaces: readonly string[] = []): void {
    const isList =
      isMapping(value) && String(value.kind).endsWith('List') && (value.kind === 'List' || 'items' in value);
    const items = isList ? (value.items ?? []) : value;
    if (Array.isArray(items)) {
      // The API's own lists, such as a JobList, leave the kind out of their items.
      const implied =
        isList && value.kind !== 'List' ? { apiVersion: value.apiVersion, kind: String(value.kind).slice(0, -4) } : {};
      items.forEach((item, index) =>
        this.add(isMapping(item) ? { ...implied, ...item } : item, itemPlaces[index] ?? where),
      );
      return;
    }
    if (++this.count > MAX_OBJECTS) {
      throw new InputError(`${where}: takes the input past its limit of ${MAX_OBJECTS} objects; ${FEWER}`);
    }

    const object = toKueueV1beta2(this.withNamespace(toManifest(value, where)));
    const { name, namespace, generateName } = object.metadata;
    const rendered = { object, subject: `${where} (${object.kind} ${namespace ? `${namespace}/` : ''}${name})` };
    const identity =
      name === generateName ? `${this.count}` : [groupOf(object), object.kind, namespaceOf(object), name].join();
    const earlier = this.byIdentity.get(identity);
    if (earlier && JSON.stringify(earlier.object) !== JSON.stringify(object)) {
      this.findings.push(warning('repeated-object', rendered, `it replaces ${earlier.subject}, which differs`));
    }
    this.byIdentity.set(identity, rendered);
  }

  private withNamespace(object: Manifest): Manifest {
    if (object.metadata.namespace || isClusterScoped(object)) return object;
    return { ...object, metadata: { ...object.metadata, namespace: this.namespace } };
  }

  private leaveOut(subject: string, { why, help }: Exclusion): void {
    this.findings.push(warning('not-a-manifest', { subject }, `${why}, so it is left out`, help ? { help } : {}));
  }
}

function toManifest(value: unknown, where: string): Manifest {
  if (!isMapping(value)) throw new InputError(`${where}: expected a Kubernetes object, but found ${show(value)}`);
  if (!('apiVersion' in value || 'kind' in value)) {
    const keys = someOf(Object.keys(value).map(show), 3);
    throw new InputError(
      `${where}: expected a Kubernetes object, but found only the keys ${keys || '(none)'}; remove this document`,
    );
  }
  const foreign = 'metadata' in value ? undefined : foreignDocument(value);
  if (foreign) {
    const fix = foreign.help ?? 'leave it out, or pass its folder';
    throw new InputError(`${where}: expected a Kubernetes object, but ${foreign.why}; ${fix}`);
  }
  const given = isMapping(value.metadata) ? value.metadata : {};
  const metadata: Record<string, unknown> = {
    ...given,
    name: given.name ?? given.generateName,
    namespace: given.namespace || undefined,
  };
  const texts = {
    apiVersion: value.apiVersion,
    kind: value.kind,
    'metadata.name': metadata.name,
    'metadata.namespace': metadata.namespace ?? 'default',
  };
  for (const [field, text] of Object.entries(texts)) {
    if (typeof text !== 'string' || text === '') {
      throw new InputError(`${where}: ${field} is ${show(text)}, but must be text`);
    }
  }
  for (const field of ['labels', 'annotations']) {
    if (!isMapping(metadata[field] ?? {})) {
      throw new InputError(`${where}: metadata.${field} is ${show(metadata[field])}, but must be a mapping`);
    }
  }
  return { ...value, metadata } as unknown as Manifest;
}
