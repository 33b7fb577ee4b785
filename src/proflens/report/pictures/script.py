"""Zoom and search for a picture that is opened in a browser.

The script is the same in every picture, and reads names from the document only as text.
"""

SCRIPT = """
(svg => {
  const plot = svg.querySelector(".plot"), nested = "nested" in plot.dataset;
  const [cell, inset, drop] = ["cell", "inset", "drop"].map(name => +plot.dataset[name]);
  const nodes = [...plot.children].map(group => {
    const [title, rect, text] = group.children;
    const [x, y, width, height] = ["x", "y", "width", "height"].map(a => +rect.getAttribute(a));
    const words = title.textContent.split("\\n")[0].toLowerCase();
    return {group, rect, text, words, x, y, width, height, drawn: [...text.childNodes]};
  });
  const root = nodes[0];
  let zoomed = root;
  const span = (node, start, length) => {
    const to = at => root[start] + root[length] *
      Math.min(1, Math.max(0, (at - zoomed[start]) / zoomed[length]));
    return [to(node[start]), to(node[start] + node[length]) - to(node[start])];
  };
  const zoom = target => {
    zoomed = target;
    for (const node of nodes) {
      const [x, width] = span(node, "x", "width");
      const [y, height] = nested ? span(node, "y", "height") : [node.y, node.height];
      const name = [...node.group.dataset.name], room = Math.floor((width - 2 * inset) / cell);
      for (const [key, value] of Object.entries({x, y, width, height}))
        node.rect.setAttribute(key, value);
      node.text.setAttribute("x", x + inset);
      node.text.setAttribute("y", y + drop);
      const cells = name.length + name.filter(c => c > "\\u10ff").length;
      const kept = Math.floor((room - 1) * name.length / cells);
      if (target === root) node.text.replaceChildren(...node.drawn);
      else if (room < 3 || height < drop + 3) node.text.textContent = "";
      else node.text.textContent = (cells > room ? [...name.slice(0, kept), "…"] : name).join("");
    }
  };
  const search = text => {
    for (const node of nodes)
      node.group.classList.toggle("faint", !node.words.includes(text.toLowerCase()));
  };
  const ask = () => search(prompt("Show names that contain") ?? "");
  const reset = () => { zoom(root); search(""); };
  for (const node of nodes) node.group.onclick = () => zoom(node === zoomed ? root : node);
  const controls = svg.querySelector(".controls");
  [controls.children[0].onclick, controls.children[1].onclick] = [ask, reset];
  controls.removeAttribute("display");
  svg.classList.add("live");
  svg.ownerDocument.addEventListener("keydown", event => event.key === "Escape" && reset());
})(document.currentScript.closest("svg"));
"""
