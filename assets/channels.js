// The Channels page: a click on a matrix chooses the pair to inspect, and a second recording is compared at once.
window.phasetrack ??= {};

phasetrack.pickPair = (click, figure) => {
  if (!click) return;
  // The axes hold the names escaped for plotly; the controls take them as they are.
  const named = (label) => figure.layout.meta.names[figure.data[0].x.indexOf(label)];
  const [{ x, y }] = click.points;
  if (x !== y) phasetrack.view.set({ first: named(y), second: named(x) });
};

// The span and band of an example from Explore mean nothing for the file that takes its place.
phasetrack.leaveExample = (file) => {
  const cleared = { example: null, start: null, stop: null, low1: null, high1: null };
  if (file && phasetrack.values("channels").example) phasetrack.set("channels", cleared);
};

phasetrack.compareWith = (other) => void (other && phasetrack.set("channels", { compare: "recording" }));
