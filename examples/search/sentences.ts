export const sentences = `Finches live on alder and birch seeds during the cold months.
Swallows fly south in autumn and return in April.
Hang a feeder with sunflower hearts once the ground freezes.
Owls hunt mice by sound alone.
A hot soup is the best dinner on a snowy evening.
Knead the dough for ten minutes, then let it rise.
A pinch of salt makes caramel taste sweeter.
Espresso needs finely ground beans and high pressure.
The train to Oslo leaves at a quarter past nine.
Your passport must be valid for six more months.
The ferry does not sail in a storm.
A punctured tyre can be patched at the roadside.
WebAssembly runs compiled code in the browser.
Restart the router if pages refuse to load.
Keep a second copy of your files on another disk.
A long passphrase is harder to guess than a short password.
Drink water and rest in a dark room to ease a migraine.
Adults need seven to nine hours of sleep.
Stretch your calves after a long run.
Interest compounds, so start saving early.
The rent is due on the first of the month.
Prices rose faster than wages last year.
Tomatoes want full sun and regular watering.
Prune apple trees while they are dormant.
The moon's pull causes the tides.
Light from the sun takes eight minutes to reach us.
A violin has four strings, tuned in fifths.
The goalkeeper saved a penalty in the last minute.
Puppies chew shoes when they are teething.
The library lends novels for three weeks.`;
