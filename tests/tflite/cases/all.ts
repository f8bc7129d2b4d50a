import { ARITHMETIC } from './arithmetic.ts';
import { CONTROL } from './control.ts';
import { CUSTOM } from './mediapipe.ts';
import { MOVEMENT } from './movement.ts';
import { PRODUCTS } from './products.ts';
import { RECURRENT } from './recurrent.ts';
import { REDUCTIONS } from './reductions.ts';
import { STRINGS } from './strings.ts';
import { inOtherTypes } from './types.ts';

const BASIC = [
  ARITHMETIC,
  PRODUCTS,
  MOVEMENT,
  REDUCTIONS,
  RECURRENT,
  CONTROL,
  CUSTOM,
  STRINGS,
].flat();

export const CASES = [...BASIC, ...inOtherTypes(BASIC)];
