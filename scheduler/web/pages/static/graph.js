// <task-graph looks="…"> shows the server's drawing of a DAG, and zooms and moves it.
//
// The drawing is in a shadow root, where updates of the page leave it alone. They change only the
// attribute. The folds and the chosen task are in the page's address, and the server lights them.

import { all, one } from "./dom.js";
import { go } from "./live.js";

const STEP = 1.4;
const LARGEST = 2;
const READABLE = 0.85;
const SMALLEST_AT_FIRST = 0.5;
const TOO_SMALL_FOR_TEXT = 0.25;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FRAME = `
  <div class="zoom">
    <output aria-label="Zoom"></output>
    <button class="small" value="-" aria-label="Zoom out" aria-keyshortcuts="-">−</button>
    <button class="small" value="+" aria-label="Zoom in" aria-keyshortcuts="+">+</button>
    <button class="small" value="0" aria-keyshortcuts="0">Fit</button>
  </div>
  <div class="view" role="group" aria-label="Graph of tasks" tabindex="-1"><div class="sheet"></div></div>
  <p class="trouble" role="status"></p>`;

function change(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) value ? query.set(name, value) : query.delete(name);
  go(`?${query}`);
}

function flip(group) {
  const flipped = new Set(new URLSearchParams(location.search).get("flip")?.split("-"));
  if (!flipped.delete(group)) flipped.add(group);
  change({ flip: [...flipped].sort().join("-") });
}

const choose = (task) => change({ task, above: null, below: null });

// The point that stands for a box, in the drawing's units. An open group may be far wider.
function placeOf(box) {
  const { e, f } = box.transform.baseVal[0].matrix;
  return [e + 88, f + 22];
}

// Sideways counts for more than ahead, so that the keys keep to a row or a column.
function nextBox(boxes, from, [right, down]) {
  const [x, y] = placeOf(from);
  let [best, least] = [from, Infinity];
  for (const box of boxes) {
    const [dx, dy] = placeOf(box).map((value, n) => value - [x, y][n]);
    const ahead = dx * right + dy * down;
    const cost = ahead + 3 * Math.abs(dx * down + dy * right);
    if (ahead > (right ? 60 : 0) && cost < least) [best, least] = [box, cost];
  }
  return best;
}

class TaskGraph extends HTMLElement {
  static observedAttributes = ["looks"];
  #view;
  #sheet;
  #styled;
  #scale;
  #isFitted = false;
  #loading;
  #shown = {};
  #revealed = {};
  #boxes = [];
  #lines = [];
  #current; // the box that the Tab key reaches

  connectedCallback() {
    if (!this.shadowRoot) this.#build();
    this.#update();
  }

  attributeChangedCallback() {
    if (this.shadowRoot) this.#update();
  }

  #build() {
    const root = this.attachShadow({ mode: "open" });
    root.innerHTML = FRAME;
    const styles = all("link[rel=stylesheet]").map((link) => link.cloneNode());
    this.#styled = Promise.all(styles.map((link) => new Promise((done) => (link.onload = link.onerror = done))));
    root.prepend(...styles);
    [this.#view, this.#sheet] = [one(".view", root), one(".sheet", root)];
    root.addEventListener("click", (event) => this.#onClick(event));
    root.addEventListener("keydown", (event) => this.#onKey(event));
    this.#view.addEventListener("pointerdown", (event) => this.#drag(event));
    this.#view.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    new ResizeObserver(() => this.#isFitted && this.#fit()).observe(this);
    document.addEventListener("updated", () => one(".trouble", root).textContent && this.#update());
  }

  get #looks() {
    return JSON.parse(this.getAttribute("looks"));
  }

  async #update() {
    const { drawing } = this.#looks;
    if (drawing === this.#shown.drawing) {
      this.#paint();
    } else {
      if (drawing === this.#loading) return;
      this.#loading = drawing;
      const text = await fetch(drawing).then((answer) => answer.ok && answer.text()).catch(() => false);
      await this.#styled;
      if (drawing === this.#loading) this.#loading = null;
      if (drawing !== this.#looks.drawing) return;
      one(".trouble", this.shadowRoot).textContent = text ? "" : "The graph could not be loaded. Trying again.";
      if (!text) return;
      this.#replace(drawing, text);
    }
    for (const name of ["found", "chosen"]) {
      const [asked, number] = this.#shown[name];
      if (number !== null && asked !== this.#revealed[name]) this.#reveal(this.#boxes[number]);
      this.#revealed[name] = asked;
    }
  }

  // Puts a new drawing in place. The box that was last used stays where it is on the screen.
  #replace(drawing, text) {
    const [old, hadFocus] = [this.#current, this.#sheet.contains(this.shadowRoot.activeElement)];
    const room = this.clientWidth;
    const onScreen = old && this.#onScreen(placeOf(old));
    this.#sheet.innerHTML = text;
    this.#boxes = all(".node", this.#sheet);
    this.#lines = all(".edge, .joint", this.#sheet);
    this.#shown = { drawing };
    this.#paint(); // before anything is measured, so that the browser lays it out only once
    const { width, height } = this.#size;
    Object.assign(this.#sheet.firstChild.style, { width: `${width}px`, height: `${height}px` });
    const shrunk = Math.min(Math.max(room / width, SMALLEST_AT_FIRST), 1);
    this.#view.style.height = `${height * shrunk + 100}px`;
    const isSame = ({ dataset }) => dataset.task === old?.dataset.task && dataset.group === old?.dataset.group;
    const same = this.#boxes.find(isSame);
    this.#use(same ?? this.#boxes[this.#looks.start ?? 0]);
    if (this.#scale === undefined || this.#isFitted) {
      const kept = this.#scale;
      this.#fit();
      if (this.#scale < Math.min(kept ?? 1, SMALLEST_AT_FIRST)) this.#zoom(kept ?? READABLE);
    } else {
      this.#zoom(this.#scale);
    }
    this.#moveTo(placeOf(this.#current), same ? onScreen : this.#middle);
    if (hadFocus) this.#current.focus({ preventScroll: true });
  }

  #paint() {
    const [now, was] = [this.#looks, this.#shown];
    const texts = now.looks.map(String);
    const before = was.looks?.map(String);
    this.#boxes.forEach((box, n) => {
      if (texts[now.boxes[n]] === before?.[was.boxes[n]]) return;
      const [classes, glyph, note, summary] = now.looks[now.boxes[n]];
      box.setAttribute("class", `node ${classes}${glyph && " stated"}`);
      if (box.dataset.task) box.setAttribute("aria-pressed", box.classList.contains("chosen"));
      if (!glyph) return;
      const title = `${box.dataset.name}: ${summary}`;
      for (const [selector, text] of [["title", title], [".glyph", glyph], [".note", note]]) {
        const part = one(selector, box);
        if (part.textContent !== text) part.textContent = text;
      }
    });
    this.#sheet.classList.toggle("lit", now.lines !== "");
    this.#lines.forEach((line, n) => {
      if ((now.lines[n] ?? "-") === (was.lines?.[n] ?? "-")) return;
      for (const side of "ud") line.classList.toggle(side, now.lines[n] === side);
      if (line.matches("path.u, path.d")) line.parentNode.append(line); // over those that share its lane
    });
    this.#shown = now;
  }

  get #size() {
    return this.#sheet.firstChild.viewBox.baseVal;
  }

  get #middle() {
    const { x, y } = this.#view.getBoundingClientRect();
    return [x + this.#view.clientWidth / 2, y + this.#view.clientHeight / 2];
  }

  get #fitting() {
    const { width, height } = this.#size;
    const scale = Math.min((this.#view.offsetWidth - 8) / width, (this.#view.offsetHeight - 8) / height, 1);
    return Math.max(scale, 0.001); // also while the view has no room
  }

  #onScreen([x, y]) {
    const sheet = this.#sheet.getBoundingClientRect();
    return [sheet.x + x * this.#scale, sheet.y + y * this.#scale];
  }

  #moveTo(place, [x, y]) {
    const [atX, atY] = this.#onScreen(place);
    this.#view.scrollBy(atX - x, atY - y);
  }

  // Zooms about a point of the screen.
  #zoom(scale, [x, y] = this.#middle) {
    const { width, height } = this.#size;
    const sheet = this.#sheet.getBoundingClientRect();
    const place = [x - sheet.x, y - sheet.y].map((length) => length / (this.#scale ?? 1));
    this.#scale = Math.min(Math.max(scale, this.#fitting), LARGEST);
    this.#isFitted = this.#scale === this.#fitting;
    Object.assign(this.#sheet.style, { width: `${width * this.#scale}px`, height: `${height * this.#scale}px` });
    this.#sheet.firstChild.style.scale = this.#scale;
    this.#sheet.classList.toggle("far", this.#scale < TOO_SMALL_FOR_TEXT);
    one("output", this.shadowRoot).value = `${Math.ceil(100 * this.#scale - 0.001)}%`;
    this.#moveTo(place, [x, y]);
  }

  #fit() {
    this.#zoom(0);
  }

  #zoomBy(key) {
    if (key === "0") this.#fit();
    else this.#zoom(key === "-" ? this.#scale / STEP : this.#scale * STEP);
  }

  #use(box) {
    this.#current?.setAttribute("tabindex", -1);
    this.#current = box;
    box.setAttribute("tabindex", 0);
  }

  // Brings a box into view, large enough to read.
  #reveal(box) {
    this.#use(box);
    const isTooSmall = this.#scale < TOO_SMALL_FOR_TEXT;
    if (isTooSmall) this.#zoom(READABLE);
    const [[x, y], [midX, midY]] = [this.#onScreen(placeOf(box)), this.#middle];
    const isOutside =
      Math.abs(x - midX) + 88 * this.#scale > this.#view.clientWidth / 2 ||
      Math.abs(y - midY) + 22 * this.#scale > this.#view.clientHeight / 2;
    if (isTooSmall || isOutside) this.#moveTo(placeOf(box), this.#middle);
  }

  // A group folds or unfolds. A task is chosen, and if it already is, its page opens.
  #press(box) {
    this.#use(box);
    const { group, task } = box.dataset;
    if (group) flip(group);
    else if (task === this.#shown.chosen[0]) one("#open-task")?.click();
    else choose(task);
  }

  #onClick({ target }) {
    if (!this.#current) return;
    if (target.matches("button")) this.#zoomBy(target.value);
    else if (target.closest(".node")) this.#press(target.closest(".node"));
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !this.#current) return;
    const { key, target } = event;
    const box = target.closest(".node");
    if (["+", "=", "-", "0"].includes(key)) this.#zoomBy(key);
    else if (key === "Escape") choose(null);
    else if (box && (key === "Enter" || key === " ")) this.#press(box);
    else if (box && key in ARROWS) {
      this.#reveal(nextBox(this.#boxes, box, ARROWS[key]));
      this.#current.focus({ preventScroll: true });
    } else return;
    event.preventDefault();
  }

  #onWheel(event) {
    if (!(event.ctrlKey || event.metaKey) || !this.#current) return;
    event.preventDefault();
    const turned = Math.min(Math.max(event.deltaY, -30), 30);
    this.#zoom(this.#scale * Math.exp(-turned / 100), [event.clientX, event.clientY]);
  }

  // A finger scrolls by itself. Once a mouse drags, the view has the pointer, so no box is clicked.
  #drag(down) {
    const view = this.#view;
    const isOnScrollbar = down.target === view && (down.offsetX >= view.clientWidth || down.offsetY >= view.clientHeight);
    if (down.button || down.pointerType === "touch" || isOnScrollbar) return;
    const [left, top] = [view.scrollLeft, view.scrollTop];
    view.onpointermove = (move) => {
      const [dx, dy] = [move.clientX - down.clientX, move.clientY - down.clientY];
      if (!move.buttons) view.onpointermove = null;
      else if (view.hasPointerCapture(down.pointerId) || Math.hypot(dx, dy) > 4) {
        view.setPointerCapture(down.pointerId);
        view.scrollTo(left - dx, top - dy);
      }
    };
    view.onpointerup = () => (view.onpointermove = null);
  }
}

customElements.define("task-graph", TaskGraph);
