// The Channels page: a click on a matrix chooses the pair to inspect.
window.phasetrack ??= {};

phasetrack.pickPair = (click, figure) => {
  if (!click) return;
  // The axes hold the names escaped for plotly; the controls take them as they are.
  const named = (label) => figure.layout.meta.names[figure.data[0].x.indexOf(label)];
  const [{ x, y }] = click.points;
  if (x !== y) phasetrack.view.set({ first: named(y), second: named(x) });
};
