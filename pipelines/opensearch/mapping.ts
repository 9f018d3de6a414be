/** The version of the mapping below. */
export const FORMAT = 1;

/** The settings and the mapping of an index that we make. They need no plugin. */
export const NEW_INDEX = {
  settings: {
    // A price of "N/A" is then stored, though not indexed, and does not cost its document.
    'index.mapping.ignore_malformed': true,
    analysis: {
      filter: {
        // Pairs find words of any length, and single characters the words of one.
        pairs_and_singles: { type: 'cjk_bigram', output_unigrams: true },
      },
      analyzer: {
        default: {
          tokenizer: 'standard',
          filter: ['cjk_width', 'lowercase', 'asciifolding', 'pairs_and_singles', 'porter_stem'],
        },
      },
    },
  },
  mappings: {
    _meta: { crawlpipe: FORMAT },
    // What a recrawl's item said before is kept, and is not found.
    properties: { _previous: { type: 'object', enabled: false } },
    // By default, a first title of "2024-05" would make every title a date.
    dynamic_date_formats: ['strict_date_time'],
    // By default, a first price of 0 would drop the fraction of every later one.
    dynamic_templates: ['long', 'double'].map((type) => ({
      [type]: { match_mapping_type: type, mapping: { type: 'double' } },
    })),
  },
};
