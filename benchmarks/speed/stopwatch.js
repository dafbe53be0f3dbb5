// Runs inside the page, so that the times leave out the browser's remote control. All of them are in seconds.
{
  const now = () => performance.now() / 1000;
  const view = () => document.querySelector("[data-view]");
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const PATIENCE = 60;
  const QUIET_FRAMES = 4;

  window.stopwatch = {
    controls: () =>
      [...document.querySelectorAll(".field")].filter((field) => !field.closest("[hidden]")).map((field) => field.dataset.key),

    // When the page last painted a change: its answer had come, and its graphs then stayed still for some frames.
    async settled() {
      const deadline = now() + PATIENCE;
      let changed = true;
      let finished;
      const observer = new MutationObserver(() => (changed = true));
      observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["d", "data-state"] });
      for (let quiet = 0; quiet < QUIET_FRAMES; quiet++) {
        await painted();
        const state = view()?.dataset.state;
        if (state === "failed" || now() > deadline) throw new Error(`No result: ${[...document.querySelectorAll(".error")].map((line) => line.textContent).join("")}`);
        if (changed || state !== "current" || document.querySelector(".dash-graph--pending")) [quiet, finished] = [0, now()];
        changed = false;
      }
      observer.disconnect();
      return finished;
    },

    // From the start of the navigation until Explore has painted its verdict, spectrogram and particles, and its curves.
    async firstResult() {
      const times = [];
      for (const selector of [".cloud .moment:not(:empty)", "#timeline .js-line"]) {
        do await painted();
        while (!document.querySelector(selector));
        times.push(now());
      }
      return times;
    },

    async change(values) {
      const start = now();
      phasetrack.view.set(values);
      while (view().dataset.state === "current" && now() < start + 1) await new Promise((done) => setTimeout(done));
      return (await this.settled()) - start;
    },

    // Like `change`, but a first picture counts even if more is still to be filled in.
    async firstPicture(values) {
      const start = now();
      let drawn = false;
      const observer = new MutationObserver(() => (drawn = true));
      for (const graph of document.querySelectorAll(".graph")) observer.observe(graph, { subtree: true, childList: true, attributeFilter: ["d"] });
      phasetrack.view.set(values);
      while (!drawn && now() < start + PATIENCE) await painted();
      observer.disconnect();
      const seconds = now() - start;
      await this.settled();
      return seconds;
    },

    async cloudRate(seconds) {
      const { transport } = document.querySelector(".transport");
      const { draw } = transport;
      let frames = 0;
      transport.draw = (frame) => (frames++, draw(frame));
      transport.play(true);
      const start = now();
      await new Promise((done) => setTimeout(done, 1000 * seconds));
      transport.play(false);
      transport.draw = draw;
      return frames / (now() - start);
    },
  };
}
