// A candidate property: a CSS property, on a specific element, that could cause a measured value.

/**
 * @typedef {object} CandidateProperty
 * @property {Element} element
 * @property {string} property a longhand
 * @property {number} weight about 1 for the most direct cause
 * @property {boolean} [isZero] whether the property currently occupies no space
 */

/** @type {(candidates: CandidateProperty[], factor: number) => CandidateProperty[]} */
export const scaleWeights = (candidates, factor) =>
  candidates.map((candidate) => ({ ...candidate, weight: candidate.weight * factor }));
