// The socket of this tab's show. A picture comes as four bytes of length, that much JSON, and a JPEG.

export class Connection {
  #socket = new WebSocket(`ws://${location.host}/show`);
  #opened = new Promise((resolve) => this.#socket.addEventListener("open", resolve));
  #handled = Promise.resolve(); // so that messages keep their order while a picture is decoded
  #isClosed = false;

  constructor({ onMessage, onFrame, onLost }) {
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onclose = () => this.#inTurn(onLost);
    this.#socket.onmessage = ({ data }) => {
      if (typeof data === "string") return this.#inTurn(() => onMessage(JSON.parse(data)));
      const end = 4 + new DataView(data).getUint32(0);
      const decoded = createImageBitmap(new Blob([new Uint8Array(data, end)], { type: "image/jpeg" }));
      this.#inTurn(async () => {
        try {
          const picture = await decoded;
          onFrame(JSON.parse(new TextDecoder().decode(data.slice(4, end))), picture);
          picture.close();
        } finally {
          // A hidden tab gets no animation frames, so the game waits for it.
          requestAnimationFrame(() => this.send({ shown: true }));
        }
      });
    };
  }

  async send(request) {
    await this.#opened;
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(request));
  }

  close() {
    this.#isClosed = true;
    this.#socket.close();
  }

  #inTurn(handle) {
    this.#handled = this.#handled.then(() => this.#isClosed || handle()).catch(reportError);
  }
}
