const ENGLISH = [
  [
    'Sowing tomatoes indoors',
    'vegetables',
    'Start them six weeks before the last frost, on the warmest sill you have.',
  ],
  ['A compost heap that heats up', 'soil', 'Two parts brown to one part green, and as damp as a wrung sponge.'],
  ['Pruning apples in winter', 'trees', 'Take out what is dead or crossing, and leave the middle open to the light.'],
  ['Beans & peas on one frame', 'vegetables', 'The peas are finished by the time that the beans need the room.'],
  [
    'What clay soil is good for',
    'soil',
    'It holds water and food all summer, as long as you keep off it when it is wet.',
  ],
  ['Roses from cuttings', 'flowers', 'A stem as thick as a pencil, pushed into a shady corner, roots by spring.'],
  ['A pond in a barrel', 'water', 'Fill it with rain, add a brick as a step, and the frogs will find it.'],
  ['Garlic goes in before the frost', 'vegetables', 'Each clove needs a cold month to divide into a bulb.'],
  ['A meadow from a lawn', 'flowers', 'Stop feeding it, mow once in August, and carry the hay away.'],
  ['Figs against a south wall', 'trees', 'Cramp the roots, and the tree makes fruit instead of leaves.'],
  ['Watering less, and deeper', 'water', 'One soaking a week sends roots down to where the ground stays cool.'],
  ['Leaf mould in two years', 'soil', 'Bag the leaves wet, prick the bags, and forget them behind the shed.'],
  ['Herbs for a café window', 'vegetables', 'Chives, mint and parsley put up with shade and with being cut daily.'],
  [
    'Tulips in layers',
    'flowers',
    'Late kinds at the bottom of the pot and early ones on top give six weeks of colour.',
  ],
  ['A hedge for birds', 'trees', 'Hawthorn gives thorns to nest behind and berries for the winter.'],
  ['Saving rain from a shed roof', 'water', 'Even a small roof fills a butt in one wet week.'],
];

const CHINESE = [
  ['阳台上的小白菜', '蔬菜', '春秋两季都能播种，三十天左右就可以采收。'],
  ['兰花怎样浇水', '花卉', '盆土干了再浇，浇就浇透，不要让水留在叶心。'],
  ['桂花树的修剪', '树木', '花谢以后剪去过密的枝条，让树冠通风透光。'],
  ['用厨余做堆肥', '土壤', '果皮菜叶和干树叶分层铺好，每周翻动一次。'],
  ['缸里种荷花', '花卉', '清明前后栽下种藕，放在整天有阳光的地方。'],
  ['韭菜割了还会长', '蔬菜', '每次留下两厘米的茬，等伤口干了再浇水。'],
  ['盆栽柠檬过冬', '树木', '气温低于五度就搬进室内，少浇水，不施肥。'],
  ['让土壤松软起来', '土壤', '掺入腐叶和粗沙，雨后就不容易板结。'],
];

const englishDate = (date) => date.toLocaleDateString('en-US', { dateStyle: 'long', timeZone: 'UTC' });
const chineseDate = (date) => `${date.getUTCFullYear()}年${date.getUTCMonth() + 1}月${date.getUTCDate()}日`;

/** The blog's articles, newest first. Every third one is in Chinese, and is served in GBK. */
export const POSTS = Array.from({ length: ENGLISH.length + CHINESE.length }, (_, index) => {
  const id = index + 1;
  const isChinese = id % 3 === 0;
  const [title, topic, text] = isChinese ? CHINESE[id / 3 - 1] : ENGLISH[index - Math.floor(id / 3)];
  const published = new Date(Date.UTC(2024, 5, 30 - index * 7));
  return {
    id,
    path: `/posts/${id}`,
    title,
    text,
    tags: [topic, isChinese ? '园艺' : 'garden'],
    language: isChinese ? 'zh-CN' : 'en',
    charset: isChinese ? 'gbk' : 'utf-8',
    published: published.toISOString().slice(0, 10),
    date: (isChinese ? chineseDate : englishDate)(published),
    cover: `/covers/${id}.${['jpg', 'jpg', 'png', 'webp'][index % 4]}`,
  };
});

const PER_PAGE = 6;

export const PAGE_COUNT = Math.ceil(POSTS.length / PER_PAGE);

export const postsOnPage = (number) => POSTS.slice((number - 1) * PER_PAGE, number * PER_PAGE);
