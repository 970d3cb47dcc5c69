// Tests call these two exports of the shipped module, so their exported names are fixed.
export { facts as getConstants, standardRules as getStandardRules } from "./generated/core";
