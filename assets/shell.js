// Routing without a reload, and names for the widgets that Dash leaves unnamed.
window.phasetrack ??= {};
{
  phasetrack.route = () => ({ path: location.pathname, query: location.search.slice(1), opened: Date.now() });
  const openPage = () => dash_clientside.set_props("route", { data: phasetrack.route() });

  phasetrack.navigate = (address) => {
    history.pushState(null, "", address);
    openPage();
  };
  addEventListener("popstate", openPage);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[data-route]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    phasetrack.navigate(link.href);
  });

  const UNNAMED = ".field :is([role=slider], input[type=number], input[type=text], .dash-dropdown):not([data-named])";
  new MutationObserver(() => {
    for (const widget of document.querySelectorAll(UNNAMED)) {
      const names = [widget.closest(".field").getAttribute("aria-labelledby"), widget.getAttribute("aria-labelledby")];
      widget.setAttribute("aria-labelledby", names.join(" ").trim());
      widget.dataset.named = "";
    }
  }).observe(document.body, { childList: true, subtree: true });
}
