// The replies, as the OpenAPI document describes them. The compiler checks each route's reply against its schema.
export { Failure, RUN_STATUSES } from './schemas/common.ts';
export * from './schemas/runs.ts';
export * from './schemas/workflows.ts';
