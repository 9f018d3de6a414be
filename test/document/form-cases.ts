/** Forms, and the query that Chromium sends when their first button is pressed. */
// oxfmt-ignore
export const FORM_CASES: Record<string, [html: string, query: string]> = {
  'text fields': [
    '<form><input name=a value="x y&amp;*~"><input name=b><input value=nameless><input type=hidden name=c value=" 1\n2"><input type=odd name=d value="1\n2"><input type=email name=e value=" a@b.c "></form>',
    'a=x+y%26*%7E&b=&c=+1%0D%0A2&d=12&e=a%40b.c',
  ],
  'typed fields': [
    '<form><input type=number name=a value=x><input type=range name=b><input type=range name=c min=1 max=10 step=4 value=99><input type=color name=d><input type=date name=e value=today><input type=file name=f></form>',
    'a=&b=50&c=9&d=%23000000&e=&f=',
  ],
  boxes: [
    '<form><input type=checkbox name=a checked><input type=checkbox name=b><input type=CHECKBOX name=c value="" checked><input type=radio name=r value=1 checked><input type=radio name=r value=2 checked></form>',
    'a=on&c=&r=2',
  ],
  selects: [
    `<form><select name=a><option disabled>0<option> x  y </select><select name=b><option selected>1<option selected value="">2</select>
    <select name=c multiple><option selected>1<option>2<optgroup disabled><option selected>3</optgroup><option selected>4</select>
    <select name=d size=2><option>1</select><select name=e><option selected disabled>1<option>2</select><select name=f></select></form>`,
    'a=x+y&b=&c=1&c=4',
  ],
  textareas: ['<form><textarea name=a dirname=d>\n1\r\n&lt;2\n</textarea></form>', 'a=1%0D%0A%3C2%0D%0A&d=ltr'],
  'disabled controls': [
    '<form><input name=a disabled><fieldset disabled><legend><input name=b></legend><legend><input name=c></legend><p><input name=d></fieldset><template><input name=e></template><input name=f readonly></form>',
    'b=&f=',
  ],
  'form attributes': ['<input name=a form=f><form id=f><input name=b form=g><input name=c></form><input name=d><input name=e form=f>', 'a=&c=&e='],
  buttons: ['<form><input type=reset name=a><button type=button name=b></button><button name=c value=1></button><input type=submit name=d></form>', 'c=1'],
  'a button with no value': ['<form><input type=submit name=a></form>', 'a=Submit'],
  'an image button': ['<form><input type=image name=map></form>', 'map.x=0&map.y=0'],
  'a form between table rows': ['<table><form><input type=hidden name=a><tr><td><input name=b></tr></form></table><input name=c>', 'a=&b='],
  'a form that a <div> closes': ['<div><form><input name=a></div><input name=b></form><input name=c>', 'a=&b='],
  'a form that a cell closes, and nothing ends': ['<table><tr><td><form><td><input name=a></table><form><input name=b>', 'a=&b='],
  'a form closed early, in a page for the full parser': ['</><div><form></div><input name=a></form><input name=b>', 'a='],
  'a control that a table pushes out': ['<table><form><input name=a><tr><td></form><input name=b></table>', 'a='],
  'accept-charset': ['<form accept-charset="none gb2312"><input name=书 value=😀><input type=hidden name=_charset_></form>', '%CA%E9=%26%23128512%3B&_charset_=GBK'],
};
