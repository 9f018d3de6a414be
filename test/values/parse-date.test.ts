import { parseDate } from 'crawlpipe';
import fc from 'fast-check';
import { expect, test } from 'vitest';

// A Friday.
const now = new Date('2024-03-15T10:00:00+08:00');
const inShanghai = { now, timeZone: 'Asia/Shanghai' };

// oxfmt-ignore
const READINGS: Record<string, string[]> = {
  '2001-06-01T00:00+08:00': [
    '2001-06-01', '2001/6/1', '2001.6.1', '2001年6月1日', '2001 年 06 月 01 号', '2001-06-01日', '2001-06', '2001/6', '2001年6月',
    '２００１年６月１日', '二〇〇一年六月一日', '二零零一年六月一號', '20010601', 'June 1, 2001', 'Jun. 1st 2001', '1 June 2001',
    'Friday, the 1st of June, 2001', '01-JUN-2001', 'June 2001', '06/2001', '发布时间：2001-06-01 阅读：123', '2001년 6월 1일',
    'Posted on June 1, 2001 by May', 'USA Today, June 1, 2001 (22 years ago)', '2001年6月1日 星期五', '2001-05-31T16Z', '2001-06-01+08:00',
    '6月 1, 2001', '六月 1, 2001', '1 6 月, 2001', '2001, Jun 1', 'Jun. 01. 2001', '2001年6月1日 10点赞',
  ],
  '2001-06-21T15:30+08:00': [
    '2001-06-21 15:30', '2001-06-21 15h30', '2001-06-21T15:30:00', '2001-06-21T07:30Z', '2001-06-21T02:30-05:00', '20010621T073000Z',
    '2001-06-21T13:00:00.000+0530', '2001年6月21日下午3:30', '2001年6月21日 15時30分', '二〇〇一年六月廿一日 星期四 下午三点半',
    '2001年6月21日(周四)15:30', 'Thu, 21 Jun 2001 07:30:00 GMT', 'Thu Jun 21 07:30:00 UTC 2001', 'June 21, 2001 at 3:30 p.m.',
    '3:30 AM EDT, Thu June 21, 2001', 'June 21, 2001 3:30 am ET', '21/06/2001 15:30', '6/21/2001 3:30 PM', '21.06.2001, 15:30',
    '21/Jun/2001:07:30:00 +0000', '2001-06-21 08:30 Europe/London', 'Thu Jun 21 2001 15:30:00 GMT+0800 (China Standard Time)',
    '2001-06-21 15:30 CST', '日期：2001-06-21 时间：15:30 来源：本站', '2001-06-21 15:30 by Ann', '21 June 2001 3.30pm',
    '2001-6-21 15:30:0', '2001年6月21日(木) 午後3時30分', '2001 06/ 21 15:30', '2001年 06-21 15:30', '2001/06/21（四）15:30',
    '2001年6月21日 3:30 下午', '2001-06-21 PM 03:30', '2001-06-21 15:30 下午茶',
  ],
  '2024-03-15T10:00+08:00': ['刚刚', '剛剛', 'just now', '更新：刚刚', 'a few seconds ago'],
  '2024-03-15T09:30+08:00': ['半小时前', '半個小時前', '30分钟前', '三十分鐘前', 'half an hour ago', '30m ago', '1800 秒前'],
  '2024-03-15T08:30+08:00': ['一个半小时前', '1小时30分钟前', '1.5 hours ago', '1 hour and 30 minutes ago', '今早8点半'],
  '2024-03-15T07:00+08:00': ['3小时前', '3 小時前', '发表于三小时以前', 'Updated three hours ago', '3 hr. ago', '今天 上午7:00'],
  '2024-03-14T10:00+08:00': ['1天前', '一天前', 'a day ago', '1d ago'],
  '2024-03-14T12:30+08:00': ['昨天 12:30', '昨日12：30', '昨天中午12点30分', 'Yesterday at 12:30 PM', '3月14日 12:30', '03-14 12:30', '1天前 12:30'],
  '2024-03-14T00:00+08:00': ['昨天', '昨天发布', 'yesterday', 'March 14', '3月14日 2000次播放', '14 Mar', '本周四', '本月14日', 'last Thursday', '今年3月14日'],
  '2024-03-15T00:00+08:00': ['昨晚12点', '今天凌晨12点', 'today 12 am', '2024-03-14 24:00'],
  '2024-03-13T20:15+08:00': ['前天晚上8点一刻', '前天 20:15'],
  '2024-03-04T10:00+08:00': ['上周一十点', '上個星期一 10:00'],
  '2024-03-01T10:00+08:00': ['两周前', '2個星期前', '2 weeks ago'],
  '2024-03-17T10:00+08:00': ['2天後', 'in 2 days', '后天上午十点'],
  '2023-09-15T10:00+08:00': ['半年前', '6个月前', '6 months ago'],
  '2023-12-31T00:00+08:00': ['12月31日', 'Dec 31', '去年12月31日'],
};

test.each(Object.entries(READINGS).flatMap(([iso, texts]) => texts.map((text) => [text, iso])))(
  'reads %s',
  (text, iso) => expect(parseDate(text, inShanghai)).toEqual(new Date(iso)),
);

// oxfmt-ignore
test.each([
  '', 'soon', '123', '2001', '12:30', '1.2.3', '192.168.1.1', '010-12345678', '2001-02-29', '2001-13', '2001年6月31日', '2001-06-123',
  'June 31, 2001', '2001-06-01 25:00', '2001-06-01 12:60', '2001-06-01 13:00 am', '01/02/2001', '01/02/03', '02-03 12:30',
  '98年6月1日', '1 June 01', "June 1, '01", 'June 1-3, 2001', '1-3 June 2001', '2001年6月1-3日', '2001-06-01 至 2001-06-03',
  '2001-06-01 10:00-12:00', '2001-06-01 12:30 IST', '2001-06-01 12:30 XYZT', '2001-06-01T12:30+99:00', '几天前', '两三天前', '十几天前',
  '2-3 days ago', 'twenty one days ago', '今天天气很好', "Today's deals", 'you may go', '2001-2002', '2001年前',
  'June 1 (2001)', 'Jun 1, 3:30 PM, 2001', '2001 6月1日', '2001年6月1日至6月3日', '2001年6月1日-3日', 'June 1 - June 3, 2001',
  '1 June to 3 July 2001', '农历2001年5月5日', '農曆：五月5日', undefined, null,
])('makes no guess at %j', (text) => expect(parseDate(text, inShanghai)).toBeUndefined());

test('takes the order of day and month when told', () => {
  expect(parseDate('01/02/2001', { timeZone: 'UTC', dayFirst: true })).toEqual(new Date('2001-02-01'));
  expect(parseDate('01/02/2001', { timeZone: 'UTC', dayFirst: false })).toEqual(new Date('2001-01-02'));
});

test('knows the hours that summer time skips and repeats', () => {
  const timeZone = 'America/New_York';
  expect(parseDate('2024-03-10 03:30', { timeZone })).toEqual(new Date('2024-03-10T07:30Z'));
  expect(parseDate('2024-03-10 02:30', { timeZone })).toBeUndefined();
  expect(parseDate('2024-11-03 01:30', { timeZone })).toBeUndefined();
  expect(parseDate('2024-11-03 01:30 EST', { timeZone })).toEqual(new Date('2024-11-03T06:30Z'));
  expect(parseDate('2018-11-04', { timeZone: 'America/Sao_Paulo' })).toEqual(new Date('2018-11-04T03:00Z'));
});

test("counts days and months on the zone's calendar", () => {
  expect(parseDate('昨天', { now, timeZone: '-05:00' })).toEqual(new Date('2024-03-13T05:00Z'));
  expect(parseDate('1个月前', { now: new Date('2024-03-31'), timeZone: 'UTC' })).toEqual(new Date('2024-02-29'));
  expect(parseDate('2001-06-01 12:30')).toEqual(new Date(2001, 5, 1, 12, 30));
});

test('refuses wrong options', () => {
  expect(() => parseDate('', { timeZone: 'Asia/Peking' })).toThrow('"Asia/Peking" is not a time zone');
  expect(() => parseDate('', { now: new Date('x') })).toThrow('"now" must be a valid Date');
});

test('reads back what Intl writes', () => {
  const seconds = fc.integer({ min: 7e8, max: 4e9 });
  const formats = ['zh-CN', 'zh-TW', 'en-US', 'en-GB', 'ja'].map(
    (locale) => new Intl.DateTimeFormat(locale, { dateStyle: 'long', timeStyle: 'medium', timeZone: 'Asia/Shanghai' }),
  );
  const property = fc.property(seconds, fc.constantFrom(...formats), (second, format) => {
    const date = new Date(second * 1000);
    for (const text of [format.format(date), date.toISOString(), date.toUTCString(), date.toString()]) {
      expect(parseDate(text, inShanghai), text).toEqual(date);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('gives a valid date or nothing, whatever the text', () => {
  const piece = fc.constantFrom(
    ...'2001 6 31 999999 - / : . 年 月 日 前 点 十 万 半 天 May ago pm T Z +'.split(' '),
    ' ',
  );
  const property = fc.property(fc.array(piece, { maxLength: 12, size: 'max' }), (pieces) => {
    expect(parseDate(pieces.join(''), inShanghai)?.getTime()).not.toBeNaN();
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
