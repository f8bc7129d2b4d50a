import { testRandomGraphs } from './campaign.ts';

testRandomGraphs({ first: 0, count: 300 });
