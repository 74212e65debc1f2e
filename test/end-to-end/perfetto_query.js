// Usage: node perfetto_query.js FOLDER TRACE SQL
// Prints the one text that SQL gives on TRACE. FOLDER holds the WebAssembly build of Perfetto's
// trace processor, which is a web worker that speaks protocol buffers.

const fs = require("fs");
const vm = require("vm");
const [folder, trace, sql] = process.argv.slice(2);

const varint = (value) => (value < 128 ? [value] : [value % 128 | 128, ...varint(value >>> 7)]);
const number = (field, value) => Buffer.from([...varint(field << 3), ...varint(value)]);
const bytes = (field, data) =>
  Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(data.length)]), data]);

// By trace_processor.proto: append the trace, finish it, and run a query.
const requests = [
  bytes(101, fs.readFileSync(trace)),
  Buffer.alloc(0),
  bytes(103, bytes(1, Buffer.from(`select '<' || hex((${sql})) || '>'`))),
].map((body, at) => bytes(1, Buffer.concat([number(1, at), number(2, at + 1), body])));

Object.assign(globalThis, {
  self: globalThis,
  location: { href: "engine_bundle.js" },
  WorkerGlobalScope: class {},
  XMLHttpRequest: class {
    open(method, name) {
      this.response = fs.readFileSync(`${folder}/${name}`);
    }
    send() {}
  },
});
const print = console.log;
Object.assign(globalThis, { process: undefined });
vm.runInThisContext(fs.readFileSync(`${folder}/engine_bundle.js`, "utf8"));

setImmediate(() => {
  let replies = "";
  const port = { postMessage: (data) => (replies += Buffer.from(data).toString("latin1")) };
  self.onmessage({ data: port });
  for (const data of requests) port.onmessage({ data });
  const answer = /<([0-9A-F]+)>/.exec(replies);
  if (!answer) throw new Error(replies);
  print(Buffer.from(answer[1], "hex").toString());
});
