// The steps laid out in time, and their picture.

/** Past this many steps, repeats can only be shown folded. */
const mostUnrolledSteps = 300000;

/**
 * Spans {start, end} of the steps between input and output, of runs of steps of one operation,
 * and of repeats. Folded, a step appears once, as wide as all its iterations.
 */
function layOutTime(unrolled) {
  const layout = { steps: [], operations: [], repeats: [], length: 0 };
  const addStep = (step) => {
    const start = layout.length;
    const end = (layout.length += step.cycles * (unrolled ? 1 : step.iterations));
    layout.steps.push({ start, end, step });
    const last = layout.operations.at(-1);
    if (last?.origin === step.origin) last.end = end;
    else layout.operations.push({ start, end, origin: step.origin });
  };
  const endOf = (index) => {
    for (let open = 1; open > 0; ) open += { repeat: 1, end: -1 }[steps[++index].kind] ?? 0;
    return index;
  };
  const addRepeat = ({ index, count: first, advance }, outer) => {
    const count = first + d3.sum(advance, (stride, loop) => stride * outer[loop]);
    const times = advance.some(Boolean) ? "a varying number of" : commas(count);
    for (let iteration = 0; iteration < (unrolled ? count : 1); ++iteration) {
      const start = layout.length;
      addFrom(index + 1, [...outer, iteration]);
      const label = unrolled ? `iteration ${iteration + 1} of ${count}` : `repeated ${times} times`;
      (layout.repeats[outer.length] ??= []).push({ start, end: layout.length, label });
    }
    return endOf(index);
  };
  const addFrom = (first, outer) => {
    for (let index = first; index < steps.length && steps[index].kind !== "end"; ++index) {
      if (steps[index].kind === "repeat") index = addRepeat(steps[index], outer);
      else if (steps[index].shares.length > 0) addStep(steps[index]);
    }
  };
  addFrom(0, []);
  return layout;
}

const firstEndingAfter = d3.bisector((span) => span.end).right;

function spanAt(spans, cycle) {
  const span = spans[firstEndingAfter(spans, cycle)];
  return span?.start <= cycle ? span : undefined;
}

/** Calls `paint(span, left, right)` for at most one span a pixel, however many are in view. */
function forVisibleSpans(spans, x, paint) {
  const width = x.range()[1];
  for (let pixel = 0; pixel < width; ++pixel) {
    const span = spanAt(spans, x.invert(pixel + 0.5));
    if (!span) continue;
    const right = Math.max(pixel + 1, Math.min(width, Math.round(x(span.end))));
    paint(span, pixel, right);
    pixel = right - 1;
  }
}

const laneHeight = 24;

function paintLane(context, x, { spans, label, colour }, top) {
  const text = themeColour("text");
  forVisibleSpans(spans, x, (span, left, right) => {
    context.fillStyle = colour(span);
    context.fillRect(left, top, right - left - (right - left > 3 ? 1 : 0), laneHeight - 3);
    context.fillStyle = span.step ? "white" : text;
    drawLabel(context, label(span), left, right, top + laneHeight / 2 - 1);
  });
}

/** A step's work on a tile, from 0 for idle to 9 for the busiest. */
function levelOf(step, tile) {
  return Number(step.levels[Math.floor(tile / report.tilesPerBand)] ?? 0);
}

/** The opacity of each of `height` rows of pixels, which may each cover many tiles. */
function shadesOf(step, height) {
  const shadeOf = (tile) => {
    const level = levelOf(step, tile);
    return level === 0 ? 0 : 50 + (205 * level) / 9;
  };
  return Uint8Array.from({ length: height }, (unused, row) => {
    const first = Math.floor((row * tileCount) / height);
    const end = Math.max(first + 1, Math.floor(((row + 1) * tileCount) / height));
    const shade = d3.mean(d3.range(first, end, report.tilesPerBand), shadeOf);
    return shade > 0 ? Math.max(shade, 50) : 0;
  });
}

function paintActivity(context, x, spans, colourOf, top, height) {
  const width = x.range()[1];
  const image = new ImageData(width, height);
  forVisibleSpans(spans, x, ({ step }, left, right) => {
    const { r, g, b } = d3.rgb(colourOf({ step }));
    step.shades ??= shadesOf(step, height);
    for (let row = 0; row < height; ++row) {
      for (let at = 4 * (row * width + left); at < 4 * (row * width + right); at += 4) {
        image.data[at] = r;
        image.data[at + 1] = g;
        image.data[at + 2] = b;
        image.data[at + 3] = step.shades[row];
      }
    }
  });
  // Unlike putImageData, drawImage blends, and follows the screen's resolution.
  const sheet = element("canvas", { width, height });
  sheet.getContext("2d").putImageData(image, 0, 0);
  context.fillStyle = themeColour("idle");
  context.fillRect(0, top, width, height);
  context.drawImage(sheet, 0, top);
}

function lanesOf(layout) {
  const plain = themeColour("line");
  const colours = Object.fromEntries(families.map(({ colour }) => [colour, themeColour(colour)]));
  return [
    ...layout.repeats.map((spans) => ({
      title: "repeat",
      spans,
      label: (span) => span.label,
      colour: () => plain,
    })),
    {
      title: "operation",
      spans: layout.operations,
      label: (span) => operations[span.origin].name,
      colour: () => plain,
    },
    {
      title: "step",
      spans: layout.steps,
      label: (span) => span.step.label,
      colour: (span) => colours[span.step.colour],
    },
  ];
}

function describeSpan(step, tile) {
  const level = tile >= 0 && tile < tileCount ? levelOf(step, tile) : undefined;
  const who = `${report.tilesPerBand > 1 ? "Around" : "On"} ${tileName(tile)}`;
  return [
    stepTitle(step),
    countOf(step.cycles, "cycle") +
      (step.iterations > 1 ? `, ${commas(step.iterations)} times` : ""),
    `${commas(step.busyTiles)} of ${countOf(tileCount, "tile")} busy`,
    level === 0 && `${who}: idle`,
    level > 0 && `${who}: about ${Math.round((10 * level) / 9) * 10}% of the busiest tile's work`,
  ];
}

/** `selection` holds the chosen step, and `select` chooses one. */
function timelinePlot(layout, selection) {
  const titles = lanesOf(layout).map((lane) => lane.title);
  const [top, tilesHeight] = [titles.length * laneHeight + 8, 320];
  const y = d3.scaleLinear([0, tileCount], [top, top + tilesHeight]);
  const tiles =
    target.chips > 1 && target.chips <= 16
      ? d3.range(0, tileCount, target.tiles)
      : y.ticks(6).filter((tile) => Number.isInteger(tile) && tile < tileCount);
  const positions = [
    ...titles.map((title, lane) => (lane + 0.45) * laneHeight),
    ...tiles.map((tile) => y(tile + 0.5)),
  ];
  const labels = [...titles, ...tiles.map((tile) => `tile ${commas(tile)}`)];
  return new Plot({
    title: "modelled cycles",
    height: top + tilesHeight,
    length: Math.max(1, layout.length),
    yAxis: d3
      .axisLeft(d3.scaleIdentity([0, top + tilesHeight]))
      .tickSizeOuter(0)
      .tickValues(positions)
      .tickFormat((position, index) => labels[index]),
    paint(context, x) {
      const lanes = lanesOf(layout);
      lanes.forEach((lane, index) => paintLane(context, x, lane, index * laneHeight));
      paintActivity(context, x, layout.steps, lanes.at(-1).colour, top, tilesHeight);
      context.strokeStyle = themeColour("text");
      context.lineWidth = 1.5;
      forVisibleSpans(layout.steps, x, ({ step }, left, right) => {
        if (step === selection.step)
          context.strokeRect(
            left,
            top - 8 - laneHeight,
            right - left,
            tilesHeight + 8 + laneHeight,
          );
      });
    },
    describe(cycle, pixel) {
      const span = spanAt(layout.steps, cycle);
      return span && describeSpan(span.step, Math.floor(y.invert(pixel)));
    },
    pick(cycle) {
      const span = spanAt(layout.steps, cycle);
      if (span) selection.select(span.step, cycle);
    },
    move: selection.move,
  });
}
