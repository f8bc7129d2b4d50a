import { useClients } from './shared.js';

globalThis.outcome = useClients('/models/', async (path) => (await fetch(path)).arrayBuffer());
