// What the user has picked, and the keys and clicks that change it.

/** A file of more steps or lanes than this opens on the steps around its finding. */
const FITS_A_SCREEN = { steps: 24, lanes: 6 };

class Viewer {
  pickFile(raw) {
    this.file = readFile(raw);
    drawVerdict(this.file);
    this.pickFinding(this.file.findings.find((finding) => finding.severity !== "note"));
  }

  pickFinding(finding) {
    const shown = finding?.steps ?? [];
    this.finding = finding;
    this.blamed = new Map(shown.map((entry, index) => [entry.step, { ...entry, number: index + 1 }]));
    const { steps } = this.file;
    const laneCount = steps.filter((step) => step.index === 0).length;
    this.showsAll = shown.length === 0 || (steps.length <= FITS_A_SCREEN.steps && laneCount <= FITS_A_SCREEN.lanes);
    drawFindingList(this);
    drawFinding(this);
    this.pickOrder(0);
  }

  /** A race has a run for each order of its accesses. */
  pickOrder(order) {
    const { file, finding } = this;
    this.order = order;
    this.run = file.run(finding?.runs[order] ?? file.plainRun);
    this.arrows = [...file.arrows, ...(this.run?.arrows ?? [])];
    this.picked = finding?.expected && finding.runs.length > 0 ? { cell: this.run.mainCell } : { step: this.stepsAtFault()[0] };
    this.layOut();
    this.search();
    this.goToFault();
  }

  search() {
    this.ranks = this.run && ranksMatching(this.run, byId("search").value);
  }

  layOut() {
    const steps = this.showsAll ? this.file.steps : stepsAround(this.finding, this.file.steps);
    const arrows = this.showsAll ? this.arrows : [...this.arrows, ...arrowsAcrossGaps(this.finding)];
    this.layout = layOut(steps, arrows, this.blamed, !this.showsAll);
    placed(byId("canvas"), { width: this.layout.width, height: this.layout.height });
    byId("lanes").scrollTo(0, 0);
  }

  /** The finding's steps, with the one that matters most first. */
  stepsAtFault() {
    const shown = [...this.blamed.values()];
    return [...shown.filter((entry) => entry.isFirstWrong), ...shown].map((entry) => entry.step);
  }

  toggleScope() {
    if (this.blamed.size === 0) return;
    this.showsAll = !this.showsAll;
    this.layOut();
    this.draw(this.stepsAtFault());
  }

  toggleOrder() {
    if (this.finding?.runs.length > 1) this.pickOrder(1 - this.order);
  }

  moveTo(position) {
    const { run, file } = this;
    this.moment = run && momentOf(run, Math.max(0, Math.min(position, run.frames.length)), file.steps.length);
  }

  goToFault() {
    this.moveTo(this.run?.fault);
    this.draw(this.stepsAtFault());
    scrollMemoryTo("marked", "changed", "blamed");
  }

  goTo(position) {
    if (!this.run) return;
    this.moveTo(position);
    this.draw([this.moment.frame?.step ?? this.run.frames[0]?.step]);
    scrollMemoryTo("cell.changed", "changed", "read");
  }

  /** Passes over the frames of steps that are not drawn. */
  stepBy(direction) {
    if (!this.run) return;
    const { frames } = this.run;
    let position = this.moment.position + direction;
    while (frames[position - 1] && !this.layout.places.has(frames[position - 1].step)) position += direction;
    this.goTo(position);
  }

  pickStep(step) {
    this.picked = { step };
    this.draw([step]);
  }

  pickCell(cell) {
    this.picked = { cell };
    this.draw([]);
  }

  /** As pickStep, for a step that may not be drawn. */
  showStep(step) {
    if (!this.layout.places.has(step)) this.toggleScope();
    this.pickStep(step);
  }

  draw(stepsInSight) {
    drawPlayer(this);
    scrollToSteps(this.layout, stepsInSight);
    drawLanes(this);
    if (this.run) drawMemory(this);
    drawInspector(this);
  }
}

function listen(viewer) {
  const commands = [
    ["first", "Home", () => viewer.goTo(0)],
    ["back", "ArrowLeft", () => viewer.stepBy(-1)],
    ["forward", "ArrowRight", () => viewer.stepBy(1)],
    ["last", "End", () => viewer.goTo(Infinity)],
    ["fault", "F", () => viewer.goToFault()],
    ["order", "O", () => viewer.toggleOrder()],
    ["scope", "A", () => viewer.toggleScope()],
  ];
  for (const [id, , command] of commands) byId(id).addEventListener("click", command);
  document.addEventListener("keydown", (event) => {
    const [, , command] = commands.find(([, key]) => key.toLowerCase() === event.key.toLowerCase()) ?? [];
    if (!command || event.ctrlKey || event.metaKey || event.altKey || event.target === byId("search")) return;
    event.preventDefault();
    command();
  });
  byId("slider").addEventListener("input", (event) => viewer.goTo(event.target.valueAsNumber));
  byId("search").addEventListener("input", () => {
    viewer.search();
    drawMemory(viewer);
  });
  byId("lanes").addEventListener("scroll", () => drawLanes(viewer));
  window.addEventListener("resize", () => drawLanes(viewer));
}

function start() {
  const files = JSON.parse(byId("data").textContent);
  const menu = fill(byId("files"), files.map((file) => new Option(`${file.verdict}: ${file.file}`)));
  menu.hidden = files.length < 2;
  if (files.length === 0) {
    fill(byId("headline"), "No file was checked.");
    return;
  }
  const viewer = new Viewer();
  menu.selectedIndex = Math.max(0, files.findIndex((file) => file.verdict !== "proved"));
  menu.addEventListener("change", () => viewer.pickFile(files[menu.selectedIndex]));
  viewer.pickFile(files[menu.selectedIndex]);
  listen(viewer);
}

start();
