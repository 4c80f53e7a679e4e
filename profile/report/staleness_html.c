/* Staleness as one page that needs no other file. */
#include "profile/report/staleness_view.h"

#include "profile/report/printing.h"

#include <inttypes.h>

static const char style[] =
    ":root{color-scheme:light dark;--exact:#3a7ebf;--recovered:#e0a030;--lost:#c4402f}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}\n"
    "h1{font-size:1.5rem;overflow-wrap:anywhere}h2{font-size:1.15rem;margin-top:2rem}\n"
    ".exact{fill:var(--exact);color:var(--exact)}.lost{fill:var(--lost);color:var(--lost)}\n"
    ".recovered{fill:var(--recovered);color:var(--recovered)}\n"
    "svg{display:block}#legend{display:flex;flex-wrap:wrap;gap:.5rem 2rem;padding:0;"
    "list-style:none}\n"
    "table{border-collapse:collapse;width:100%}\n"
    "th,td{padding:.3rem .6rem;border-bottom:1px solid #8884;text-align:left;vertical-align:top;"
    "white-space:nowrap}\n"
    ".number{text-align:right;font-variant-numeric:tabular-nums}\n"
    "td.name{white-space:normal;overflow-wrap:anywhere;min-width:14rem;"
    "font-family:ui-monospace,monospace;font-size:.9em}\n"
    "td svg{margin-top:.35rem}td small{display:block;opacity:.7}\n"
    "th{cursor:pointer}th button{all:unset}th button:focus-visible{outline:auto}\n"
    "th[aria-sort=ascending]::after{content:' \\25b2'}"
    "th[aria-sort=descending]::after{content:' \\25bc'}\n";

static const char script[] =
    "for (const th of document.querySelectorAll('th')) th.onclick = () => {\n"
    "  const numeric = th.classList.contains('number'), now = th.getAttribute('aria-sort');\n"
    "  const down = now ? now === 'ascending' : numeric, body = th.closest('table').tBodies[0];\n"
    "  const key = cell => numeric ? BigInt(cell.dataset.value) : cell.textContent.toLowerCase();\n"
    "  const rows = [...body.rows].map(row => [key(row.cells[th.cellIndex]), row]);\n"
    "  rows.sort(([a], [b]) => ((a > b) - (a < b)) * (down ? -1 : 1));\n"
    "  body.replaceChildren();\n"
    "  for (const [, row] of rows) body.append(row);\n"
    "  for (const other of th.parentNode.cells) other.removeAttribute('aria-sort');\n"
    "  th.setAttribute('aria-sort', down ? 'descending' : 'ascending');\n"
    "};\n";

static void add_text(GString *page, const char *text, bool demangle) {
  g_autofree char *printable = printable_name(text, demangle);
  g_autofree char *escaped = g_markup_escape_text(printable, -1);
  g_string_append(page, escaped);
}

static void add_bar(GString *page, const char *kind, double from, double width) {
  g_string_append_printf(page, "<rect class='%s' x='%.3f%%' width='%.3f%%' height='100%%'/>", kind,
                         from, width);
}

static void add_chart(GString *page, const struct program_totals *totals) {
  const uint64_t samples = totals->stats[STAT_SAMPLES];
  const struct {
    const char *kind, *verb;
    double percent;
  } parts[] = {{"exact", "apply exactly", percentage(totals->exact, samples)},
               {"recovered", "were recovered", percentage(totals->recovered, samples)},
               {"lost", "are lost", percentage(totals->lost, samples)}};
  g_string_append(page, "<svg id='chart' width='100%' height='44' role='img' "
                        "aria-labelledby='legend'>");
  double from = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(parts); from += parts[i++].percent)
    add_bar(page, parts[i].kind, from, parts[i].percent);
  g_string_append(page, "</svg>\n<ul id='legend'>");
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    g_string_append_printf(page, "<li><span class='%s'>&#9632;</span> <b>%.2f%%</b> %s</li>",
                           parts[i].kind, parts[i].percent, parts[i].verb);
  g_string_append(page, "</ul>\n");
}

static void begin_number(GString *page, uint64_t value) {
  g_string_append_printf(page, "</td><td class='number' data-value='%" PRIu64 "'>", value);
}

/* Bars are to the scale of the HEAVIEST row. */
static void add_row(GString *page, const struct program_row *row, uint64_t all, uint64_t heaviest) {
  const struct record_staleness *record = &row->record;
  const uint64_t samples = record->stats[STAT_SAMPLES];
  const uint64_t lost = MIN(record->stats[STAT_LOST_SAMPLES], samples);
  g_string_append(page, "<tr><td class='name'>");
  add_text(page, current_name(record), true);
  if (is_renamed(record)) {
    g_string_append(page, "<small> once ");
    add_text(page, record->old_name, true);
    g_string_append(page, "</small>");
  }
  g_string_append(page, "</td><td>");
  add_text(page, row->unit_name ? row->unit_name : "", false);
  g_string_append_printf(page, "</td><td>%s", state_name(record));
  begin_number(page, samples);
  g_string_append_printf(page, "%" PRIu64, samples);
  begin_number(page, lost);
  g_string_append_printf(page, "%" PRIu64, lost);
  begin_number(page, samples);
  g_string_append_printf(page, "%.2f%%<svg width='140' height='6' aria-hidden='true'>",
                         percentage(samples, all));
  add_bar(page, "lost", 0, percentage(lost, heaviest));
  add_bar(page, "recovered", percentage(lost, heaviest), percentage(samples - lost, heaviest));
  g_string_append(page, "</svg></td></tr>\n");
}

static void add_table(GString *page, const struct staleness_view *view) {
  g_string_append(page, "<h2>Stale functions</h2>\n");
  if (!view->stale->len) {
    g_string_append(page, "<p>None.</p>\n");
    return;
  }
  g_string_append(page, "<table><thead><tr><th><button>Function</button></th>"
                        "<th><button>Unit</button></th><th><button>Outcome</button></th>"
                        "<th class='number' aria-sort='descending'><button>Samples</button></th>"
                        "<th class='number'><button>Lost</button></th>"
                        "<th class='number'><button>Share of all</button></th>"
                        "</tr></thead><tbody>\n");
  const struct program_row *first = view->stale->pdata[0];
  FOR_EACH_POINTER (const struct program_row, row, view->stale)
    add_row(page, row, view->totals.stats[STAT_SAMPLES], first->record.stats[STAT_SAMPLES]);
  g_string_append(page, "</tbody></table>\n");
}

static void add_units_without_plugin(GString *page, const GPtrArray *units) {
  if (!units->len)
    return;
  g_string_append(page, "<h2>" WITHOUT_PLUGIN_HEADING "</h2>\n<ul>\n");
  FOR_EACH_POINTER (const char, name, units) {
    g_string_append(page, "<li>");
    add_text(page, name, false);
    g_string_append(page, "</li>\n");
  }
  g_string_append(page, "</ul>\n");
}

GBytes *staleness_page(const struct staleness_view *view) {
  g_autoptr(GString) title = g_string_new("Profile staleness of ");
  add_text(title, view->subject, false);
  GString *page = g_string_new(NULL);
  g_string_append_printf(page,
                         "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
                         "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
                         "<title>%s</title>\n<style>\n%s</style></head><body>\n<h1>%s</h1>\n"
                         "<p>Of %" PRIu64 " samples in %" PRIu32 " unit%s:</p>\n",
                         title->str, style, title->str, view->totals.stats[STAT_SAMPLES],
                         view->unit_count, view->unit_count == 1 ? "" : "s");
  add_chart(page, &view->totals);
  add_table(page, view);
  add_units_without_plugin(page, view->without_plugin);
  g_string_append(page, "<h2>As the compiler reports it</h2>\n");
  g_auto(GStrv) sentences = staleness_report(view->totals.stats, view->probe_based);
  for (char **sentence = sentences; *sentence; sentence++)
    g_string_append_printf(page, "<p>%s</p>\n", *sentence);
  g_string_append_printf(page, "<script>\n%s</script></body></html>\n", script);
  return g_string_free_to_bytes(page);
}
