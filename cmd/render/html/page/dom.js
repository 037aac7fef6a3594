// Small steps that all parts of the page take. The files of this folder are joined into one script,
// in the order that ../CMakeLists.txt gives. Text from a run enters the page only as text nodes.
"use strict";

// In the order of render::Ink.
const INKS = ["plain", "bold", "faint", "red", "green", "yellow"];

/** @returns {any} */
function byId(id) { return document.getElementById(id); }

/** @returns {any} */
function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function button(label, action, className = "") {
  const node = element("button", className, label);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

// An inked text starts with the digit of its ink.
function inkOf(inked) { return INKS[Number(inked[0])]; }

function textOf(inked) { return inked.slice(1); }

function inkedElement(tag, inked) { return element(tag, inkOf(inked), textOf(inked)); }

function grouped(count) { return count.toLocaleString("en-US"); }

// The index of the last entry of a rising list that is at most `value`, or -1.
function lastAtMost(list, value) {
  let low = 0;
  let high = list.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (list[middle] <= value)
      low = middle + 1;
    else
      high = middle;
  }
  return low - 1;
}

function clamp(value, least, most) { return Math.max(least, Math.min(most, value)); }
