// Watches Tab go through an element, from a stop put before it to one put after it.
(scope, skipped) => {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex='0'], [role=button], [role=tab]";
  const named = (element) => `${element.localName}.${element.getAttribute("class") ?? ""} “${(element.ariaLabel ?? element.name ?? "") || element.textContent.trim().slice(0, 40)}”`;
  const shown = (element) => element.checkVisibility({ visibilityProperty: true }) && !element.closest("[inert]");
  const pointed = (element) => getComputedStyle(element).cursor === "pointer";
  const look = (element) => {
    const style = getComputedStyle(element);
    const outlined = style.outlineStyle !== "none" && parseFloat(style.outlineWidth) && !style.outlineColor.endsWith(", 0)");
    return `${outlined ? style.outline : ""} ${style.boxShadow}`;
  };

  const asleep = scope.querySelectorAll(skipped);
  for (const each of asleep) each.inert = true;
  const [start, end] = ["start", "end"].map(() => Object.assign(document.createElement("span"), { tabIndex: 0 }));
  start.style.position = end.style.position = "fixed";
  scope.prepend(start);
  scope.append(end);
  start.focus();

  const controls = [...scope.querySelectorAll(CONTROLS)].filter((each) => shown(each) && !each.matches(":disabled") && each !== start && each !== end);
  const atRest = new Map(controls.map((each) => [each, look(each)]));
  const reached = new Set();
  const faults = [...scope.querySelectorAll(`:not(${CONTROLS}, label, :is(${CONTROLS}, label) *)`)]
    .filter((each) => pointed(each) && !pointed(each.parentElement) && shown(each) && !each.querySelector(CONTROLS))
    .map((each) => `only a mouse can press ${named(each)}`);

  // An outline is drawn around the box, where an ancestor that hides its overflow may cut it off.
  function ringShows(element) {
    const style = getComputedStyle(element);
    const reach = parseFloat(style.outlineOffset) + 1;
    const box = element.getBoundingClientRect();
    let sides = { left: box.left - reach, top: box.top - reach, right: box.right + reach, bottom: box.bottom + reach };
    for (let outer = element.parentElement; outer !== document.body; outer = outer.parentElement) {
      if (getComputedStyle(outer).overflow === "visible") continue;
      const { left, top, right, bottom } = outer.getBoundingClientRect();
      const inside = ([side, at]) => (["left", "right"].includes(side) ? left <= at && at <= right : top <= at && at <= bottom);
      sides = Object.fromEntries(Object.entries(sides).filter(inside));
    }
    return Object.keys(sides).length >= 2;
  }

  function inSight(element) {
    return [...element.getClientRects()].some((box) => {
      const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
      const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
      return [x, box.left + 2].some((at) => element.contains(document.elementFromPoint(at, y)));
    });
  }

  // The next press comes when the browser has scrolled to the last stop.
  function atPress(event) {
    const element = document.activeElement;
    if (element === end) event.preventDefault();
    if (element === start || element === end || reached.has(element)) return;
    reached.add(element);
    if (!scope.contains(element)) faults.push(`Tab leaves for ${named(element)}`);
    else if (!inSight(element)) faults.push(`the focus is out of sight on ${named(element)}`);
    else if (look(element) === atRest.get(element) || !ringShows(element)) faults.push(`the focus does not show on ${named(element)}`);
  }
  addEventListener("keydown", atPress, true);

  // In some groups Tab stops once, and the arrow keys reach the rest.
  function hasArrows(stop) {
    const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
    stop.focus({ preventScroll: true });
    press("ArrowRight");
    const moved = document.activeElement !== stop;
    press("ArrowLeft");
    return moved;
  }

  function missed() {
    const stops = [...reached];
    const left = controls.filter((each) => each.isConnected && !reached.has(each));
    const parents = new Set(left.map((each) => each.parentElement));
    const groups = stops.filter((stop) => parents.has(stop.parentElement) && hasArrows(stop)).map((stop) => stop.parentElement);
    const radios = stops.filter((stop) => stop.type === "radio").map((stop) => stop.name);
    return left.filter((each) => !groups.includes(each.parentElement) && !radios.includes(each.name));
  }

  return {
    stops: controls.filter((each) => each.tabIndex >= 0).length,
    ended: () => document.activeElement === end,
    faults() {
      removeEventListener("keydown", atPress, true);
      if (this.ended()) faults.push(...missed().map((each) => `Tab does not reach ${named(each)}`));
      else faults.unshift(`Tab is trapped at ${named(document.activeElement)}`);
      for (const each of asleep) each.inert = false;
      start.remove();
      end.remove();
      return [...new Set(faults)].slice(0, 5);
    },
  };
}
