const ALIGNMENTS = ["left", "center", "right"] as const;
const REDUCED_MOTION_QUERY = matchMedia("(prefers-reduced-motion: reduce)");

const MAX_CACHED_LAYOUTS = 600;
const CANVAS_EXPIRY_MS = 1000;

/** Receives the non-visual output of each frame. */
export interface FrameListener {
  /** True if these boards receive input and produce sound. */
  isPrimary(): boolean;
  playCue(cue: unknown): void;
  /** `keys` has a bit for each that the rules use, and `cell` is in CSS pixels. */
  setInputState(keys: number, slot: number, cell: number): void;
}

/** Paints draw commands on a 2D canvas. All sizes are in device pixels. */
export class Painter {
  private readonly context: CanvasRenderingContext2D;
  private readonly styles = new Map<number, string>();
  private readonly textLayouts = new Map<string, [text: string, size: number]>();
  private tiles: Uint32Array = new Uint32Array();
  private font = "";
  private family = "";
  private theme?: string;
  /** The time of the frame that is being drawn. */
  now = 0;
  private paintedAt = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly listener?: FrameListener,
  ) {
    this.context = canvas.getContext("2d") as CanvasRenderingContext2D;
    // A device that is low on memory may clear the canvas, especially while the page is hidden.
    canvas.addEventListener("contextrestored", () => this.invalidateTiles());
  }

  get width(): number {
    return this.canvas.width;
  }

  get height(): number {
    return this.canvas.height;
  }

  get reducesMotion(): boolean {
    return REDUCED_MOTION_QUERY.matches;
  }

  get isPrimary(): boolean {
    return this.listener?.isPrimary() ?? false;
  }

  playCue(cue: unknown): void {
    this.listener?.playCue(cue);
  }

  setInputState(keys: number, slot: number, cell: number): void {
    this.listener?.setInputState(keys, slot, cell / devicePixelRatio);
  }

  /** Resizes the canvas to one canvas pixel per device pixel. */
  fit(cssWidth: number, cssHeight: number): void {
    const [width, height] = [
      Math.floor(cssWidth * devicePixelRatio),
      Math.floor(cssHeight * devicePixelRatio),
    ];
    if (width === this.width && height === this.height) return;
    Object.assign(this.canvas, { width, height });
    Object.assign(this.canvas.style, {
      width: `${width / devicePixelRatio}px`,
      height: `${height / devicePixelRatio}px`,
    });
    this.invalidateTiles();
  }

  /** Stores the tile `hashes` of the new frame, and returns those of the current canvas contents. */
  swapTiles(hashes: Uint32Array): Uint32Array {
    const root = document.documentElement;
    if (!this.family || this.theme !== root.dataset.theme) {
      [this.theme, this.family] = [root.dataset.theme, getComputedStyle(root).fontFamily];
      this.textLayouts.clear();
      this.invalidateTiles();
    }
    if (this.now - this.paintedAt > CANVAS_EXPIRY_MS) this.invalidateTiles();
    this.paintedAt = this.now;
    const previous = this.tiles;
    this.tiles = hashes.slice();
    return previous;
  }

  private invalidateTiles(): void {
    this.tiles = new Uint32Array();
  }

  beginRepaint(x: number, y: number, width: number, height: number): void {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    context.clearRect(x, y, width, height);
    context.textBaseline = "middle";
  }

  endRepaint(): void {
    this.context.restore();
    this.font = "";
  }

  setPaint(rgb: number, alpha: number): void {
    const style = this.styles.get(rgb) ?? `#${rgb.toString(16).padStart(6, "0")}`;
    this.styles.set(rgb, style);
    this.context.fillStyle = style;
    this.context.globalAlpha = alpha;
  }

  fillRect(x: number, y: number, width: number, height: number): void {
    this.context.fillRect(x, y, width, height);
  }

  /** `a` to `d` are the corners' radii, clockwise from the top left. */
  fillRoundedRect(
    x: number,
    y: number,
    width: number,
    height: number,
    a: number,
    b: number,
    c: number,
    d: number,
  ): void {
    const [context, right, bottom] = [this.context, x + width, y + height];
    context.beginPath();
    context.moveTo(x + a, y);
    context.arcTo(right, y, right, bottom, b);
    context.arcTo(right, bottom, x, bottom, c);
    context.arcTo(x, bottom, x, y, d);
    context.arcTo(x, y, right, y, a);
    context.fill();
  }

  fillPolygon(points: Float32Array): void {
    this.context.beginPath();
    for (let index = 0; index < points.length; index += 2) {
      this.context.lineTo(points[index] as number, points[index + 1] as number);
    }
    this.context.fill();
  }

  drawText(
    text: string,
    x: number,
    y: number,
    size: number,
    isBold: boolean,
    align: 0 | 1 | 2,
    widthMax: number,
    minScale: number,
  ): void {
    const cacheKey = `${size} ${isBold} ${widthMax} ${text}`;
    const layout = this.textLayouts.get(cacheKey) ?? this.layoutText(text, size, isBold, widthMax, minScale);
    if (this.textLayouts.size >= MAX_CACHED_LAYOUTS) this.textLayouts.clear();
    this.textLayouts.set(cacheKey, layout);
    this.setFont(layout[1], isBold);
    this.context.textAlign = ALIGNMENTS[align];
    this.context.fillText(layout[0], x, y);
  }

  private layoutText(
    text: string,
    size: number,
    isBold: boolean,
    widthMax: number,
    minScale: number,
  ): [string, number] {
    const measureWidth = (candidate: string) => this.context.measureText(candidate).width;
    this.setFont(size, isBold);
    const scale = widthMax / measureWidth(text);
    if (scale >= minScale) return [text, Math.min(size, Math.floor(size * scale))];
    const [smallest, characters] = [Math.round(size * minScale), [...text]];
    this.setFont(smallest, isBold);
    while (characters.length > 1 && measureWidth(`${characters.join("")}…`) > widthMax) characters.pop();
    return [`${characters.join("")}…`, smallest];
  }

  private setFont(size: number, isBold: boolean): void {
    const font = `${isBold ? 700 : 500} ${size}px ${this.family}`;
    if (font !== this.font) this.context.font = font;
    this.font = font;
  }
}
