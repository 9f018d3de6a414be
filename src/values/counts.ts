/** What pages count beside a date or a title, as a regex. */
export const COUNTED = String.raw`\b(?:(?:view|like|follower|subscriber|download|play|user|comment|share|read|vote|point|review|answer|response|hit|word|note|post)s?|repl(?:y|ies))\b|播放|[阅閱][读讀]|[浏瀏][览覽]|[观觀]看|粉[丝絲]|[评評][论論价價]|[销銷]量|已售|收藏|[点获獲]?[赞讚]|点[击擊]|回[复覆]`;
