import { load, type Model, SiskinError } from 'siskin';
import { ScriptError } from '../command.ts';
import { allModels, models } from './catalog.ts';
import { fetchModel } from './fetch.ts';
import { guessInput, type InputSpec, seededInputs } from './inputs.ts';

export const shapeOption = { shape: { type: 'string', multiple: true } } as const;

export const modelUsage = `MODEL is a path, a URL, or one of ${models.map(({ name }) => name).join(', ')}.
  --shape NAME=1,3,224,224   an input's shape; otherwise a free dimension is 1 if first, else 64`;

function parseShape(text: string): [name: string, shape: number[]] {
  const [, name, sizes] = /^(.+)=(\d+(?:,\d+)*|)$/.exec(text) ?? [];
  if (!name) throw new ScriptError(`--shape takes NAME=1,3,224,224, not "${text}".`);
  return [name, sizes ? sizes.split(',').map(Number) : []];
}

function withShapes(specs: InputSpec[], shapeOptions: string[]): InputSpec[] {
  const shapes = new Map(shapeOptions.map(parseShape));
  const names = specs.map(({ name }) => name);
  const unknown = [...shapes.keys()].find((name) => !names.includes(name));
  if (unknown)
    throw new ScriptError(`The model has no input "${unknown}", only ${names.join(', ')}.`);
  return specs.map((spec) => ({ ...spec, shape: shapes.get(spec.name) ?? spec.shape }));
}

/** Loads the model that a command line names, makes up its inputs, and hands both to `use`. */
export async function withModel(
  {
    source,
    shapes = [],
    options,
  }: { source: string; shapes?: string[]; options?: Parameters<typeof load>[1] },
  use: (model: Model, inputs: ReturnType<typeof seededInputs>) => Promise<void>,
) {
  const known = allModels.find(({ name }) => name === source);
  let model: Model | undefined;
  try {
    model = await load(known ? await fetchModel(known) : source, options);
    await use(
      model,
      seededInputs(withShapes(known?.inputs ?? model.inputs.map(guessInput), shapes)),
    );
  } catch (error) {
    if (!(error instanceof SiskinError)) throw error;
    const advice =
      error.code === 'INVALID_INPUT' ? '\nSet a shape with --shape NAME=1,3,224,224.' : '';
    throw new ScriptError(`${error.code}: ${error.message}${advice}`);
  } finally {
    model?.dispose();
  }
}
