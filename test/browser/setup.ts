import { beforeAll } from 'vitest';
import { openBrowser } from './support.ts';

beforeAll(openBrowser);
