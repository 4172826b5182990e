// Compiles unless the build is newer than all that it is made from. npm runs this for `npx stowage` in a clone, too.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Both, since `npm run bundle` writes only the second. */
const BUILT = ['lib/index.js', 'bundles/stowage.js'];

const changedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const allIn = (folder: string): string[] => [
  folder,
  ...readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
];

const builtAt = Math.min(...BUILT.map(changedAt));
const sources = [...allIn('src'), ...allIn('scripts'), 'package.json', 'package-lock.json'];
if (sources.some((path) => changedAt(path) > builtAt)) execSync('npx projen compile', { stdio: 'inherit' });
