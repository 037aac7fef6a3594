
// Reads the pieces that ../store.h describes. A chunk is unpacked when it is first needed.

const CHUNKS_KEPT = 64;

class Store {
  constructor() {
    this.scripts = [...document.querySelectorAll("script[data-first]")];
    this.firsts = this.scripts.map((script) => Number(script.getAttribute("data-first")));
    // By index, the one that was used last at the end.
    this.unpacked = new Map();
  }

  async get(piece) {
    const index = lastAtMost(this.firsts, piece);
    const chunk = this.unpacked.get(index) || this.unpack(index);
    this.unpacked.delete(index);
    this.unpacked.set(index, chunk);
    if (this.unpacked.size > CHUNKS_KEPT) this.unpacked.delete(this.unpacked.keys().next().value);
    return (await chunk)[piece - this.firsts[index]];
  }

  all(pieces) { return Promise.all(pieces.map((piece) => this.get(piece))); }

  async unpack(index) {
    const binary = atob(this.scripts[index].textContent);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    // @ts-ignore: older checkers do not know it
    const inflater = new DecompressionStream("deflate");
    return new Response(new Response(bytes).body.pipeThrough(inflater)).json();
  }
}
