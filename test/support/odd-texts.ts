import fc from 'fast-check';

const PIECES = [...'01789obxXe_.+-:#\'" \t\n\r\\~<ay\x7f\x85\x9f\u2028\u2029\ufeff'];

/** Texts that a YAML reader may take for something else. */
export const ODD_TEXTS = [
  ...[
    '0o17',
    '0O17',
    '-0o17',
    '0X1f',
    '0b11',
    '1e3',
    '1e_3',
    '+_1',
    '<<',
    '=',
    'y',
    'No',
    '1:30',
    '2026-01-01',
    '.inf',
  ],
  ...['a\u2028b', 'a \u2028 b', 'one\n\u2029two', 'a\x85b', '\tx\ny', ' \n', '$&'],
  ...fc.sample(fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 5 }), { numRuns: 3000, seed: 1 }),
];
