// Reads the arrays that `packed` in phasetrack/dashboard/figures.py writes.
window.phasetrack ??= {};
{
  const ARRAYS = { f4: Float32Array, f8: Float64Array, u4: Uint32Array, i2: Int16Array, u1: Uint8Array };

  // The built-in is many times faster, but older browsers lack it.
  const bytesOf = (text) => Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

  phasetrack.unpack = ({ dtype, bdata }) => new ARRAYS[dtype](bytesOf(bdata).buffer);

  // A copy of some JSON with every array in it unpacked.
  phasetrack.unpackAll = (value) => {
    if (value?.bdata !== undefined) return phasetrack.unpack(value);
    if (Array.isArray(value)) return value.map(phasetrack.unpackAll);
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, phasetrack.unpackAll(inner)]));
  };
}
