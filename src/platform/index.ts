export type { AssignOptions } from './assignment';
export type { OperatorOptions } from './operators';
export { Platform } from './platform';
export type { ExistingCluster, PlatformProps, SystemPoolOptions } from './platform-props';
export { Pool, type PoolProps } from './pool';
export { Quota } from './quota';
export { Scaling } from './scaling';
export { Team, type TeamProps } from './team';
export type { TeamQueueOptions } from './team-queue';
