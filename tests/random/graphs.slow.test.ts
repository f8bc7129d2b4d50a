import { testRandomGraphs } from './campaign.ts';

testRandomGraphs({ first: 1000, count: 2000 });
