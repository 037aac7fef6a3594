
// A row of tabs, of which only the chosen one is a stop for the Tab key.

class Tabs {
  constructor(list, labels, onChange) {
    this.onChange = onChange;
    this.chosen = 0;
    this.buttons = labels.map((label, index) => button(label, () => this.choose(index)));
    this.buttons.forEach((tab) => tab.setAttribute("role", "tab"));
    list.replaceChildren(...this.buttons);
    list.addEventListener("keydown", (event) => {
      const step = {ArrowLeft: labels.length - 1, ArrowRight: 1}[event.key];
      if (!step) return;
      this.choose((this.chosen + step) % labels.length);
      this.buttons[this.chosen].focus();
      event.preventDefault();
    });
  }

  choose(index) {
    this.chosen = index;
    this.buttons.forEach((tab, i) => {
      tab.setAttribute("aria-selected", String(i === index));
      tab.tabIndex = i === index ? 0 : -1;
    });
    this.onChange(index);
  }
}
