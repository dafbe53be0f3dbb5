// Reads the arrays that `packed` in phasetrack/dashboard/figures.py writes.
window.phasetrack ??= {};
{
  const ARRAYS = { f4: Float32Array, f8: Float64Array, u4: Uint32Array, i2: Int16Array, u1: Uint8Array };

  phasetrack.unpack = ({ dtype, bdata }) => {
    const text = atob(bdata);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return new ARRAYS[dtype](bytes.buffer);
  };
}
