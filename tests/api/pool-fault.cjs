// Node loads this into every thread. It makes those of an engine's pool fail as POOL_FAULT says.
const { runInNewContext } = require('node:vm');

const { Instance, Table } = WebAssembly;
const { get } = Table.prototype;

function trap(table, start) {
  for (let index = 0; index < table.length; index++) table.set(index, null);
  start();
}

/** Ends the thread without a word, as the system would. */
function vanish(work, settings) {
  try {
    runInNewContext('work()', { work }, settings);
  } finally {
    process.exit();
  }
}

const FAULTS = {
  trap,
  'before its work': (table, start) => vanish(() => trap(table, start)),
  'amid its work': (_, start) => vanish(start, { timeout: 1000 }),
};

// Only a thread of the pool makes its instance so, and of the table it calls only its own start.
WebAssembly.Instance = new Proxy(Instance, {
  construct(_, given) {
    Table.prototype.get = function (index) {
      const start = get.call(this, index);
      return (argument) => FAULTS[process.env.POOL_FAULT](this, () => start(argument));
    };
    return new Instance(...given);
  },
});
