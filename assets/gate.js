// The browser's half of a View (phasetrack/dashboard/view.py): it keeps one request in flight, always follows it with
// the newest values, and sets the view's data-state to working, current, failed, cancelled or offline.
window.phasetrack ??= {};
{
  // The server answers within a second, if only with progress, so a longer silence means that the request was lost.
  const FIRST_PATIENCE_MS = 4000;
  const LONGEST_PATIENCE_MS = 16000;
  const FADE_AFTER_MS = 500;
  const gates = new Map();
  const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

  // A logarithmic slider stops at round numbers, but keeps an exact value that came from a link.
  function valueAt(position, { log, whole }) {
    if (!log) return position ?? null;
    const onStep = Math.abs(position * 100 - Math.round(position * 100)) < 1e-9;
    const value = Number((10 ** position).toPrecision(onStep ? 2 : 10));
    return whole ? Math.round(value) : value;
  }

  class Gate {
    constructor(name, wiring, root) {
      Object.assign(this, { name, wiring, root, serial: 0, awaited: null, patience: FIRST_PATIENCE_MS });
      this.visitor = crypto.getRandomValues(new Uint32Array(4)).join("-");
    }

    change(positions) {
      const values = Object.fromEntries(this.wiring.map((wire, i) => [wire.key, valueAt(positions[i], wire)]));
      if (same(values, this.values)) return;
      this.touched = Boolean(this.values);
      this.values = values;
      this.showControls();
      // Several controls set at once arrive one by one; they should make one request.
      if (!this.awaited || this.root.dataset.state === "offline") this.sendSoon();
    }

    sendSoon() {
      this.show("working");
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.send());
    }

    send() {
      if (!this.root.isConnected) return;
      this.awaited = { visitor: this.visitor, serial: ++this.serial, values: this.values };
      dash_clientside.set_props(`${this.name}-request`, { data: this.awaited });
      this.timer = setTimeout(() => this.retry(), this.patience);
    }

    retry() {
      this.patience = Math.min(2 * this.patience, LONGEST_PATIENCE_MS);
      this.show("offline", "The server is not answering. Trying again…");
      this.send();
    }

    receive({ serial, query, progress, error }) {
      if (serial !== this.awaited?.serial || !this.root.isConnected) return;
      const outdated = !same(this.awaited.values, this.values);
      clearTimeout(this.timer);
      this.awaited = null;
      this.patience = FIRST_PATIENCE_MS;
      if (this.touched && !outdated) history.replaceState(null, "", `?${query}`);
      // Results that keep up with a drag are not stale.
      if (!progress && !error) this.freshen();
      if (progress || outdated) {
        this.show("working", progress && `${progress.stage}…`, progress?.fraction);
        this.send();
      } else {
        this.showError(error);
        this.drawn ||= !error;
        const outcome = this.drawn ? "Not updated: these results are for earlier settings." : "Nothing to show yet.";
        this.show(error ? "failed" : "current", error && outcome);
      }
    }

    cancel() {
      clearTimeout(this.timer);
      this.awaited = null;
      this.show("cancelled", "Cancelled: these results are unfinished, or for earlier settings.");
    }

    set(values) {
      for (const { key, id, prop, log } of this.wiring) {
        if (!(key in values) || same(values[key], this.values[key])) continue;
        dash_clientside.set_props(id, { [prop]: log ? Math.log10(values[key]) : values[key] });
      }
    }

    show(state, message = "", fraction = 0) {
      this.root.dataset.state = state;
      const fade = () => this.root.toggleAttribute("data-stale", true);
      if (state === "current") this.freshen();
      else if (state === "working") this.fading ??= setTimeout(fade, FADE_AFTER_MS);
      else fade();
      this.root.querySelector(".status .stage").textContent = message;
      this.root.querySelector(".status progress").value = fraction;
    }

    freshen() {
      clearTimeout(this.fading);
      this.fading = null;
      this.root.toggleAttribute("data-stale", false);
    }

    showControls() {
      for (const element of this.root.querySelectorAll("[data-when]")) {
        const { conditions, otherwise } = JSON.parse(element.dataset.when);
        const met = Object.entries(conditions).every(([key, allowed]) => allowed.includes(this.values[key]));
        element.hidden = met === otherwise;
      }
      for (const output of this.root.querySelectorAll(".logarithmic output")) {
        const field = output.closest(".field");
        output.textContent = this.values[field.dataset.key].toLocaleString("en", { maximumSignificantDigits: 6 });
        field.querySelector("[role=slider]")?.setAttribute("aria-valuetext", output.textContent);
      }
    }

    showError(error) {
      const lines = [...this.root.querySelectorAll("[data-error-for]")];
      // Until a control is touched, keep what the page said about faults in its link.
      if (this.touched) for (const line of lines) line.textContent = "";
      if (!error) return;
      const lineFor = (setting) =>
        lines.find((line) => line.dataset.errorFor.split(" ").includes(setting) && !line.closest("[hidden]"));
      const line = lineFor(error.setting) ?? lineFor("*");
      line.textContent = error.message;
      line.closest("details")?.setAttribute("open", "");
      line.scrollIntoView({ block: "nearest" });
    }
  }

  phasetrack.changed = (name, wiring, positions) => {
    const root = document.querySelector(`[data-view="${name}"]`);
    if (gates.get(name)?.root !== root) gates.set(name, new Gate(name, wiring, root));
    gates.get(name).change(positions);
    return dash_clientside.no_update;
  };
  phasetrack.replied = (name, reply) => void (reply && gates.get(name).receive(reply));
  phasetrack.set = (name, values) => gates.get(name).set(values);
  phasetrack.values = (name) => gates.get(name).values;

  addEventListener("click", ({ target }) => {
    const gate = gates.get(target.closest("[data-view]")?.dataset.view);
    const action = target.closest("[data-set]");
    if (action) gate.set(JSON.parse(action.dataset.set));
    const { advance: seed } = target.dataset;
    if (seed) gate.set({ [seed]: Math.floor(gate.values[seed]) + 1 });
    if (target.matches(".status .cancel")) gate.cancel();
    if (target.matches(".status .resume")) gate.sendSoon();
  });
}
