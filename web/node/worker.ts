// What a worker thread runs in Node.
import { parentPort } from 'node:worker_threads';
import { serve } from '../engine/index.ts';
import { asEndpoint, spawn } from './spawn.ts';

if (parentPort) serve(asEndpoint(parentPort), spawn);
