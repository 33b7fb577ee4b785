import 'dart:convert';

class Item {
  final String name;
  final int cents;
  Item(this.name, this.cents);
  @pragma('vm:never-inline')
  Item.parse(String line) : this(line.split(':')[0], int.parse(line.split(':')[1]));
  @pragma('vm:never-inline')
  Map<String, Object> toJson() => {'name': name, 'cents': cents};
}

@pragma('vm:never-inline')
String receipt(Iterable<Item> items) {
  final total = items.fold(0, (sum, item) => sum + item.cents);
  return jsonEncode({'items': items.toList(), 'total': total});
}
