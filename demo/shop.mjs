// A shop whose stock changes from one day to the next, to try recrawls on. The blog does not link to it.
import { layout } from './pages.mjs';

const GOODS = ['Trowel', 'Twine', 'Watering can', 'Secateurs', 'Seed tray', 'Kneeler', 'Dibber', 'Gloves'];
const ON_SALE = 6;

/** Each day the oldest product goes, a new one comes, and one is reduced. */
function productsOn(day) {
  return Array.from({ length: ON_SALE }, (_, place) => {
    const number = day + place;
    const isReduced = day > 0 && place === 0;
    return { sku: `G${number + 1}`, name: GOODS[number % GOODS.length], price: 4 + 2 * number - (isReduced ? 1.5 : 0) };
  });
}

const card = ({ sku, name, price }) => `<div class="product" data-sku="${sku}">
  <h2>${name}</h2>
  <span class="price">£${price.toFixed(2)}</span>
</div>`;

export const shopPage = (day) => layout('Shop', `<h1>Shop</h1>\n${productsOn(day).map(card).join('\n')}`);
