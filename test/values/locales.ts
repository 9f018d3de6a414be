/** The 40 locales with the most speakers or web pages. */
export const MOST_USED =
  `en en-GB zh zh-TW hi es es-MX fr ar ar-EG bn pt pt-PT ru ur id de ja mr te tr ta vi ko fa it th pl uk ms nl ro el cs
  sv hu he da fi sw`.split(/\s+/);

/** Others, for their scripts, calendars and odd layouts. Node aborts if it is asked carelessly about gd. */
export const OTHERS =
  `am az bg ca cy de-CH en-CA en-IN et eu fil fr-CA gd gu hr hy is ka kk km ky lt lv mn my nb ne ps sl sr uz zh-HK
  ja-u-ca-japanese zh-TW-u-ca-roc ar-SA-u-ca-islamic-umalqura he-u-ca-hebrew gl-u-ca-indian`.split(/\s+/);
