import type { Ruleset } from "../../generated/types";

export interface Guide {
  play: string[];
  match: string;
  /** The first row is the heading. */
  scoring: string[][];
  scoringNote: string;
}

const ROWS = [
  ["Rows", "Points"],
  ["One", "40"],
  ["Two", "100"],
  ["Three", "300"],
  ["Four", "1,200"],
];

const RUNS = [
  ["Run of 3 to 5 cells", "100"],
  ["Run of 6 to 9", "300"],
  ["Run of 10 or 11", "500"],
  ["Whole row in one colour", "800"],
];

const SCORE_DUEL =
  "Everyone gets the same pieces, and the highest score after three minutes wins. The host can turn garbage on.";

export const GUIDES: Record<Ruleset, Guide> = {
  modern: {
    play: [
      "Fill a row to clear it. Pieces come in shuffled sets of seven, and you can hold one for later.",
      "A piece locks after half a second at rest. Moving or turning it buys more time, up to 15 times.",
      "Turn a T into a slot with three of its corners blocked for a T-spin. Fours and spins in a row are back-to-back; clears on consecutive pieces are a combo.",
    ],
    match:
      "Clears send garbage. The bar beside your well shows what is coming: amber is on its way, red rises after your next piece that clears nothing. Your own attack cancels it first. The last board standing wins.",
    scoring: [
      ["Clear", "Points", "Garbage"],
      ["Single", "100", "0"],
      ["Double", "300", "1"],
      ["Triple", "500", "2"],
      ["Four", "800", "4"],
      ["T-spin single", "800", "2"],
      ["T-spin double", "1,200", "4"],
      ["T-spin triple", "1,600", "6"],
      ["Back-to-back", "× 1.5", "+1"],
      ["Combo", "+50 each", "up to +5"],
      ["All clear", "+800 to 3,200", "10"],
    ],
    scoringNote: "Points are multiplied by the level. Soft drop pays 1 a row and hard drop 2.",
  },
  classic: {
    play: [
      "The 1989 console game: one preview, no hold, no kicks, and a piece locks as soon as it cannot fall.",
      "A held key repeats slowly, so tap if you can: thirty taps a second all count.",
      "Burn is the rows you have cleared since your last four. Drought is the pieces since your last long bar.",
    ],
    match:
      "Both players get the same pieces from level 18, with no garbage. When one tops out, the other must pass that score to win. From level 39 pieces fall twice as fast.",
    scoring: ROWS,
    scoringNote: "Points are multiplied by the level plus one. Dropping a piece pays about 1 a row.",
  },
  cascade: {
    play: [
      "When a row clears, touching cells of one colour fall together until they land. If that fills another row, the chain goes on.",
      "Clear three rows at once and you get tiny pieces for 15 seconds (20 for four or more), while everyone else gets five-cell ones.",
      "Pieces do not kick off walls, and lock as soon as they cannot fall.",
    ],
    match:
      "Two or more rows at once send that many grey rows to the others. They cannot be cancelled. The last board standing wins.",
    scoring: [
      ...ROWS,
      ["Five", "6,600"],
      ["Streak of 2, 3, 4, 5, 6", "+20, 50, 150, 600, 3,300"],
      ["All clear", "+100"],
    ],
    scoringNote:
      "Points are multiplied by the level plus one. Every row that a piece or group falls pays 1 or 2 more.",
  },
  colourful: {
    play: [
      "The well is twelve wide, and every cell has its own colour. Runs of one colour pay a bonus when their row clears.",
      "A star recolours the cell that it lands on, then vanishes.",
      "Set the speed from 1 to 10, or turn colours and stars off for a plain game.",
    ],
    match: SCORE_DUEL,
    scoring: [...ROWS, ...RUNS],
    scoringNote: "Points are multiplied by the level plus one.",
  },
  nightmare: {
    play: [
      "Colourful, but a full row clears only if it is all one colour. Mixed rows stay.",
      "A mixed row pays its colour runs once, when it first fills.",
      "Most pieces are stars, which recolour the top cell of a column. Use them to finish a row before you bury it.",
    ],
    match: SCORE_DUEL,
    scoring: [...ROWS, ...RUNS],
    scoringNote: "Points are multiplied by the level plus one.",
  },
  arcade: {
    play: [
      "Fill a row to clear it. Pieces are random, with one preview and a ghost, and lock as soon as they cannot fall.",
      "A piece that turns into a wall is nudged one cell off it.",
      "The speed rises every ten lines, up to level 5.",
    ],
    match:
      "Two, three and four rows send one, two and four rows of garbage, unless the host turns it off. The last board standing wins.",
    scoring: ROWS,
    scoringNote: "Points are doubled from level 3.",
  },
};
