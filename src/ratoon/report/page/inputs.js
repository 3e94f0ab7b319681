
// Examples, and values that have an example's form.

const FOR = [190, 60, 10], AGAINST = [31, 111, 178];
const LOUDNESS = [[8, 6, 24], [84, 24, 110], [190, 55, 85], [248, 142, 20], [252, 250, 190]];

const blend = (from, to, share) => from.map((value, i) => value + share * (to[i] - value));
const tint = (strength) => blend([255, 255, 255], strength < 0 ? AGAINST : FOR, Math.abs(strength));

function loudness(byte) {
  const place = byte / 256 * (LOUDNESS.length - 1), below = Math.floor(place);
  return blend(LOUDNESS[below], LOUDNESS[below + 1], place - below);
}

function picture({ height, width, signed, pixels, hertz, seconds }) {
  const canvas = Object.assign(element("canvas", hertz ? "picture spectrogram" : "picture"), { height, width });
  const bytes = pixels.match(/../g).map((digits) => parseInt(digits, 16));
  const colours = bytes.length / (height * width), image = new ImageData(width, height);
  for (let i = 0; i < height * width; ++i) {
    const own = bytes.slice(i * colours, (i + 1) * colours), [first] = own;
    image.data.set([...(signed ? tint((first - 128) / 127) : hertz ? loudness(first) : colours === 3 ? own : [first, first, first]), 255], 4 * i);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  if (!hertz) return canvas;
  const ends = (className, ...texts) => element("div", `ends ${className}`, texts.map((text) => element("span", "", text)));
  return element("div", "framed", ends("upright", `${number(hertz[1])} Hz`, `${number(hertz[0])} Hz`), canvas,
                 element("span", ""), ends("", "0", `${seconds} s`));
}

// A signed line is shaded towards zero, and all lines of one view then share a scale.
function lane(values, colour, reach) {
  const [width, height] = [600, 96];
  const canvas = Object.assign(element("canvas", "lane"), { width, height }), pen = canvas.getContext("2d");
  const known = values.filter((value) => value !== null);
  const [low, high] = reach ? [-reach, reach] : [Math.min(...known), Math.max(...known)];
  const y = (value) => high > low ? 3 + (height - 6) * (high - value) / (high - low) : height / 2;
  const path = new Path2D();
  values.forEach((value, i) => value !== null && path.lineTo(width * i / Math.max(values.length - 1, 1), y(value)));
  Object.assign(pen, { strokeStyle: reach ? "#555c66" : colour, lineWidth: reach ? 1.5 : 3, lineJoin: "round" });
  pen.stroke(path);
  if (reach) {
    path.lineTo(width, height / 2);
    path.lineTo(0, height / 2);
    pen.clip(path);
    [FOR, AGAINST].forEach((shade, half) => {
      pen.fillStyle = `rgba(${shade},0.75)`;
      pen.fillRect(0, half * height / 2, width, height / 2);
    });
  }
  return [canvas, reach || !known.length ? "" : `${number(Number(low.toPrecision(3)))} to ${number(Number(high.toPrecision(3)))}`];
}

function signal({ lines, signed, samples, seconds, channels }) {
  const reach = signed ? Math.max(1e-30, ...lines.map(([, values]) => Math.max(...values.map(Math.abs)))) : 0;
  const rows = lines.map(([name, values], i) => {
    const [canvas, range] = lane(values, COLOURS[i], reach);
    return [element("div", "label", name && element("b", "", name), range), canvas];
  });
  const ends = element("div", "ends", element("span", "", "0"), element("span", "", seconds ? `${seconds} s` : counted(samples, "sample")));
  return [element("div", lines.length > 1 ? "framed lanes" : "framed lanes single", rows, element("span", ""), ends),
          channels > lines.length && note(`The first ${lines.length} of ${channels} channels.`)];
}

// Each is [name, value, text]. Where some are negative, they grow from the middle.
function bars(entries, isSigned) {
  const largest = Math.max(1e-30, ...entries.map(([, value]) => Math.abs(value))), room = isSigned ? 50 : 100;
  return element("div", "bars", entries.map(([name, value, text]) => {
    const bar = element("div", "bar"), share = room * Math.abs(value) / largest;
    Object.assign(bar.style, { width: `${share}%`, marginLeft: `${100 - room - (value < 0 ? share : 0)}%`,
                               background: isSigned ? `rgb(${value < 0 ? AGAINST : FOR})` : COLOURS[2] });
    return [element("span", "", name), element("div", "", bar), element("span", "note", text ?? "")];
  }));
}

const inputView = (view) => view.pixels ? picture(view) : view.lines ? signal(view)
  : view.bars.length ? bars(view.bars, true) : note("No column on its own.");
const cardWidth = (view) => view?.hertz ? 210 : view?.pixels ? 132 : 270;

function inputGrid(views, title) {
  return grid(views[0].pixels && !views[0].hertz ? 104 : cardWidth(views[0]), views.map((view, i) => card(title(i), inputView(view))));
}
