export const STYLE = `
:root { color-scheme: light dark; --ink: #1d2430; --soft: #5d6877; --line: #dfe3e9; --paper: #f5f6f8; --card: #fff;
  --pages: #2563c9; --items: #c76a12; --bad: #c2302b }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ee; --soft: #9aa5b4; --line: #323a46; --paper: #14181e; --card: #1d232b;
    --pages: #79a9f5; --items: #efa75a; --bad: #f2857f }
}
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 72rem; padding: 2rem 1rem; font: 15px/1.45 system-ui, sans-serif;
  color: var(--ink); background: var(--paper) }
h1 { margin: 0; font-size: 1.6rem; overflow-wrap: anywhere }
h2 { margin: 0 0 .6rem; font-size: 1.05rem }
a { color: var(--pages); text-decoration: none }
header p, .note { margin: .3rem 0; color: var(--soft) }
header .error { color: var(--bad) }
main, .totals { display: grid; gap: 1rem; margin-top: 1rem }
main { grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); grid-auto-flow: dense }
.totals { grid-template-columns: repeat(auto-fit, minmax(8.5rem, 1fr)) }
section, .totals div { min-width: 0; padding: 1rem; border: 1px solid var(--line); border-radius: 8px; background: var(--card) }
.wide { grid-column: 1 / -1 }
dt { color: var(--soft) }
dd { margin: 0; font-size: 1.5rem; font-weight: 600 }
ul { margin: 0; padding-left: 1.2rem }
.scroll { overflow: auto; max-height: 32rem }
table { width: 100%; border-collapse: collapse; font-size: 14px }
th { position: sticky; top: 0; color: var(--soft); background: var(--card); font-weight: 500 }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
tr:last-child td { border: 0 }
td.text { min-width: 7rem; overflow-wrap: anywhere }
.number { width: 1%; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.bar { display: inline-block; width: 100%; height: .6rem; border-radius: 3px; background: var(--line) }
.bar span { display: block; height: 100%; border-radius: 3px; background: var(--pages) }
svg line { stroke: var(--line) }
svg text { fill: var(--soft); font-size: 12px }
polyline { fill: none; stroke: currentColor; stroke-width: 2 }
polyline.items { stroke-dasharray: 5 4 }
.pages { color: var(--pages) }
.items { color: var(--items) }
.legend { margin: 0 }
.legend span::before { content: ''; display: inline-block; width: 1.2rem; margin: 0 .4rem .25rem; border-top: 2px solid }
.legend .items::before { border-top-style: dashed }
.gallery { display: grid; gap: .5rem; grid-template-columns: repeat(auto-fill, minmax(7.5rem, 1fr)) }
.gallery img { display: block; width: 100%; aspect-ratio: 4 / 3; object-fit: contain; border-radius: 4px; background: var(--paper) }
`;
