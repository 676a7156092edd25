// Runs on the audio thread: hands the microphone's samples over, about every 40 ms.

registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Float32Array(Math.round(0.04 * sampleRate));
  filled = 0;

  process([channels]) {
    for (const sample of channels[0] ?? []) {
      this.block[this.filled++] = sample;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
