// Finding the parts of a page.

/**
 * The element that the page's template is known to have.
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function part(parent, selector, type) {
  const element = parent.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${selector}`);
  return element;
}

/**
 * Shows a message at a field, or with an empty one, clears it.
 * @param {string} field
 * @param {string} message
 */
export function showError(field, message) {
  const slot = document.getElementById(`error-${field}`);
  if (slot) slot.textContent = message;
  document.getElementById(field)?.setAttribute("aria-invalid", String(Boolean(message)));
}
