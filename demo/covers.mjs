/** Draws a post's cover, hills under a sun, in the format that its name ends in. */
export async function drawCover({ id, cover }) {
  const { default: sharp } = await import('sharp');
  const hue = (id * 47) % 360;
  const picture = `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="360">
    <rect width="640" height="360" fill="hsl(${hue}, 60%, 85%)"/>
    <circle cx="${80 + id * 20}" cy="90" r="45" fill="#ffd34d"/>
    <ellipse cx="160" cy="380" rx="340" ry="170" fill="hsl(${90 + id * 2}, 40%, 50%)"/>
    <ellipse cx="540" cy="400" rx="320" ry="160" fill="hsl(${110 + id * 2}, 40%, 35%)"/>
  </svg>`;
  const format = cover.endsWith('.jpg') ? 'jpeg' : cover.split('.')[1];
  return { type: `image/${format}`, body: await sharp(Buffer.from(picture)).toFormat(format).toBuffer() };
}
