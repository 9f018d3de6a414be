import { Phrases } from './phrases.js';

/** What authors call the parts of a page, in element names, roles, classes and ids. {@link Phrases} has the syntax. */
const NAMES = {
  body: `{article,post,entry,story,news,blog,main,page,rich,message,comment,forum,art}{,s}{,_}{body,cont,text,txt,detail}
    _prose_ markdown editor_ wysiwyg _rte_ zhengwen`,
  content: 'content _text_ _txt_ _body_ descri detail',
  main: '^main$ ^main_{content,column}$ ^content$',
  article: '^article$ ^{,h}entry$ ^post$',
  post: '^{,forum_,thread_,topic_}{post,message,reply,answer,floor}{,{,_}{item,container,row,wrap,wrapper}}$',
  menu: 'nav menu crumb toolbar _pag{er,ing,ination} _{prev,previous,next}_ _skip topbar ^tablist$',
  contents: '_toc_ toctree table_of_contents',
  header: '^header$ banner masthead {site,page,global,main,top}{,_}head ^head$ ^top$',
  footer: 'foot !footnote contentinfo copyright colophon disclaim legal _statement$ !^statement$',
  side: 'aside side{,_}bar complementary _side_ _rail_',
  widget: 'widget !elementor_widget secondary _right_',
  related: `relat !relat{iv,ion} recomm popular trending similar teaser _also_ upsell outbrain taboola recirc playlist
    tuijian xiangguan`,
  more: '_more_ latest recent _hot _rank _feed_',
  comments: 'comment !commentar{y,i} disqus _respond_ _repl{y,ies} kommentar pinglun',
  reviews: '_review{,s}_ _rev_',
  sharing: 'shar{e,ing} !shared_ social _follow _like{,s}_ _print_ reaction _vote feedback _tags_ thank',
  tools: '_action{,s}_ _tool{,s}_ rating _tag_ categor _links_',
  advert: '_ad{,s,v}_ _advert adsby sponsor newsletter subscribe !subscriber sign{,_}up _qr nocontent',
  overlay: `cookie consent onetrust gdpr modal dialog pop{,_}{up,over} overlay drawer tooltip dropdown log{,_}in _cart_
    _alert_`,
  byline: `author by{,_}line _meta{,data}_ postmeta _date _time{,stamp}_ _bio_ publish posted
    _user{,_}{name,info,detail,title} avatar profile attribution`,
  signature: 'signature _sign_ _edited _notice',
  caption: `caption !{text,font,type,typography,body}_caption credit{,s}_ !credit{,s}_card _cutline
    {image,img,photo,pic}{,_}{desc,source}`,
  media: 'gallery _photo _image slide carousel swiper ^figure$ video player',
  summary: '_dek_ sub{,_}{head,title} standfirst excerpt abstract summary key{,_}points',
  control: '^{form,label,fieldset}$ _btn button search _filter facet _sort _select',
  product: 'product price _spec{,s}_ specifi feature accordion _faq',
  quote: 'quote tweet',
  note: 'admonition callout footnote ^{note,tip,warning,caution,important,tabpanel,details}$ ^version{added,changed}$',
};

export type Hint = keyof typeof NAMES;
export const HINTS = Object.keys(NAMES) as Hint[];
/** The bit that stands for each hint. */
export const BIT = Object.fromEntries(HINTS.map((hint, index) => [hint, 1 << index])) as Record<Hint, number>;

/** The hints of what stands around a page's text. */
export const AROUND = BIT.menu | BIT.footer | BIT.side | BIT.related | BIT.overlay | BIT.comments;
/** The hints of what is no part of a text, even in the midst of it. */
export const CLUTTER = AROUND | BIT.sharing | BIT.advert | BIT.byline | BIT.caption | BIT.control | BIT.signature;

/** Two more bits, which are no hints: the class of a manual's section, and one that may mark a formula or unseen text. */
export const SECTION = 1 << HINTS.length;
export const UNUSUAL = SECTION << 1;
const SECTION_NAMES = '^{section,chapter,refentry,{,ref,simple}sect,table,figure,example}$';
const UNUSUAL_NAMES = `math tex_ ztext ^sr_only visually screen_reader editsection headerlink hash_link gutter lineno
  line_number pre_numbering ^ln{,t}$`;

/** These start a name that tells of a state, a subject or a style, and not of what the element is: `has-sidebar`. */
const MODIFIERS = '^{has,no,not,with,without,tag,category,format,text,{m,p}{,t,r,b,l,x,y},border,margin,padding}';

export const PHRASES = new Phrases([...Object.values(NAMES), SECTION_NAMES, UNUSUAL_NAMES], MODIFIERS);
